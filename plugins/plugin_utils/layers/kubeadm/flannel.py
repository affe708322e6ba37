"""The pod network of a cluster that we create."""

import json

from ...kube import manifests
from ...model.settings import Settings
from ...model.values import Data

# Upstream's names, so that its own manifest can later take these objects over.
NAMESPACE = "kube-flannel"
DAEMON_SET = "kube-flannel-ds"

_CONFIG = "/etc/kube-flannel"
_HOST_PATHS = {"cni-bin": "/opt/cni/bin", "cni-conf": "/etc/cni/net.d", "run": "/run/flannel"}


def _mounts(*names: str) -> list[Data]:
    paths = {**_HOST_PATHS, "config": _CONFIG, "xtables": "/run/xtables.lock"}
    return [{"name": name, "mountPath": paths[name]} for name in names]


def _pod(settings: Settings) -> Data:
    image = settings["gpu_kubeadm_flannel_image"]
    fields = {"POD_NAME": "metadata.name", "POD_NAMESPACE": "metadata.namespace", "NODE_IP": "status.hostIP"}
    return {
        "serviceAccountName": "flannel",
        "hostNetwork": True,
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "initContainers": [
            {
                "name": "install-cni-plugin",
                "image": settings["gpu_kubeadm_flannel_cni_image"],
                "command": ["cp", "-f", "/flannel", "/opt/cni/bin/flannel"],
                "volumeMounts": _mounts("cni-bin"),
            },
            {
                "name": "install-cni",
                "image": image,
                "command": ["/opt/bin/install-conf", f"{_CONFIG}/cni-conf.json", "/etc/cni/net.d/10-flannel.conflist"],
                "volumeMounts": _mounts("cni-conf", "config"),
            },
        ],
        "containers": [
            {
                "name": "kube-flannel",
                "image": image,
                # Without --iface it would take the default route's interface, which need not be the node's.
                "command": ["/opt/bin/flanneld", "--ip-masq", "--kube-subnet-mgr", "--iface=$(NODE_IP)"],
                "env": [
                    {"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}} for name, path in fields.items()
                ],
                "resources": {"requests": {"cpu": "100m", "memory": "50Mi"}},
                "securityContext": {"capabilities": {"add": ["NET_ADMIN", "NET_RAW"]}},
                "volumeMounts": _mounts("run", "config", "xtables"),
            }
        ],
        "volumes": [
            *({"name": name, "hostPath": {"path": path}} for name, path in _HOST_PATHS.items()),
            {"name": "xtables", "hostPath": {"path": "/run/xtables.lock", "type": "FileOrCreate"}},
            {"name": "config", "configMap": {"name": "kube-flannel-cfg"}},
        ],
    }


def objects(settings: Settings, pod_subnet: str) -> list[Data]:
    """The DaemonSet is last, so its presence shows that all are there."""
    plugins = [
        {"type": "flannel", "delegate": {"hairpinMode": True, "isDefaultGateway": True}},
        {"type": "portmap", "capabilities": {"portMappings": True}},
    ]
    files = {
        "cni-conf.json": json.dumps({"name": "cbr0", "cniVersion": "0.3.1", "plugins": plugins}),
        "net-conf.json": json.dumps({"Network": pod_subnet, "Backend": {"Type": "vxlan"}}),
    }
    verbs = {"pods": ["get"], "nodes": manifests.READ, "nodes/status": ["patch"]}
    namespace = manifests.resource("v1", "Namespace", NAMESPACE, None)
    namespace["metadata"]["labels"] = {"pod-security.kubernetes.io/enforce": "privileged"}
    return [
        namespace,
        *manifests.access("flannel", NAMESPACE, verbs),
        manifests.resource("v1", "ConfigMap", "kube-flannel-cfg", NAMESPACE, data=files),
        manifests.daemon_set(DAEMON_SET, NAMESPACE, {"app": "flannel"}, _pod(settings)),
    ]
