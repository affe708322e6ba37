"""The RDMA shared device plugin, which gives each pod that asks all of the node's adapters."""

import json

from ..kube import manifests, marks, nodes
from ..kube.manifests import NAMESPACE
from ..model.errors import FleetError
from . import workloads
from .base import Companion, NodeClass, NodeContext

RESOURCE = "rdma/rdma_shared_device_a"  # as in the examples of NVIDIA's Network Operator

_LABEL = "gpufleet/rdma"
_PROGRAM = "k8s-rdma-shared-dev-plugin"
_DEVICES = "/dev/infiniband"
_CONTAINERS = 256  # that may ask at once; it limits nothing else
_CONFIG = {
    "configList": [
        {"resourceName": RESOURCE.partition("/")[2], "rdmaHcaMax": _CONTAINERS, "selectors": {"vendors": ["15b3"]}}
    ]
}


def _refuse_another(context: NodeContext) -> None:
    for each in context.cluster.daemon_sets:
        pod = each["spec"]["template"]["spec"]
        is_copy = any(_PROGRAM in container["image"] for container in pod["containers"])
        labels = {"kubernetes.io/os": "linux", **context.labels}
        if is_copy and not marks.runs_our_plugin(each) and nodes.selects(pod, labels):
            raise FleetError(
                f"The DaemonSet {nodes.title(each)} already runs the RDMA shared device plugin on this node.",
                "Keep it off the node, or set gpu_rdma=false.",
            )


def _plugin(node_class: NodeClass, context: NodeContext) -> Companion | None:
    if not node_class.maker.needs("nvidia_driver") or not context.kept("gpu_rdma", _LABEL in context.labels):
        return None
    _refuse_another(context)
    name, label = workloads.name_of(node_class.name, "rdma"), {_LABEL: "true"}
    container = {
        "name": "plugin",
        "image": context.image("gpu_rdma_image", name),
        "securityContext": manifests.PRIVILEGED,
        # Without kubelet's plugins_registry it registers through `sockets`, which is the same under any --root-dir.
        "volumeMounts": manifests.mounts(sockets=workloads.SOCKETS, config=f"/{_PROGRAM}", devices=_DEVICES),
    }
    pod = {
        "hostNetwork": True,
        "automountServiceAccountToken": False,
        "containers": [container],
        "volumes": [
            workloads.SOCKETS_VOLUME,
            {"name": "config", "configMap": {"name": name}},
            manifests.host_path("devices", _DEVICES, "Directory"),
        ],
    }
    objects = [
        manifests.resource("v1", "ConfigMap", name, NAMESPACE, data={"config.json": json.dumps(_CONFIG)}),
        workloads.plugin(context, name, {**workloads.selector(node_class.name), **label}, pod),
    ]
    return Companion(name, objects, label, {RESOURCE: _CONTAINERS})


COMPANION = _plugin
COMPANION_LABEL = _LABEL
