"""Intel's cards, whole, through its GPU plugin."""

from ..config import manifests
from . import vendors
from .base import Leftovers, Vendor

_READ = {"dri": "/dev/dri", "sys": "/sys"}
_CDI = "/var/run/cdi"

CLASS = vendors.node_class(
    "intel",
    Vendor("Intel", "8086", {driver: f"gpu.intel.com/{driver}" for driver in ("i915", "xe")}, "intel-gpu-plugin"),
    {
        "env": [manifests.NODE_NAME, {"name": "HOST_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.hostIP"}}}],
        "securityContext": {**manifests.UNPRIVILEGED, "seLinuxOptions": {"type": "container_device_plugin_t"}},
        "volumeMounts": [
            *({**each, "readOnly": True} for each in manifests.mounts(**_READ)),
            *manifests.mounts(cdi=_CDI),
        ],
    },
    [*(manifests.host_path(name, path, "Directory") for name, path in _READ.items()), manifests.host_path("cdi", _CDI)],
    leftovers=Leftovers(paths=(f"{_CDI}/intel.cdi.k8s.io-gpu-*",)),
)
