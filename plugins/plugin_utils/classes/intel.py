"""Intel's cards, whole, through its GPU plugin."""

from ..kube import manifests
from . import vendors
from .base import Leftovers

_READ = {"dri": "/dev/dri", "sys": "/sys"}
_CDI = "/var/run/cdi"

CLASS = vendors.node_class(
    "intel",
    vendors.KernelDriven(
        "Intel",
        "intel-gpu-plugin",
        pci_id="8086",
        by_driver={driver: f"gpu.intel.com/{driver}" for driver in ("i915", "xe")},
    ),
    "gpu_intel_plugin_image",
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
