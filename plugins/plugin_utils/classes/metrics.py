"""NVIDIA's dcgm-exporter. It selects the class's label as the plugin does, and so is parked whenever that is."""

import posixpath

from ..kube import manifests
from ..kube.manifests import NAMESPACE
from ..model.errors import FleetError
from ..model.values import digest
from . import alerts, workloads
from .base import Companion, NodeClass, NodeContext

_LABEL = "gpufleet/metrics"
_PORT = 9400
_POD_RESOURCES = "/var/lib/kubelet/pod-resources"


def _exporter(node_class: NodeClass, context: NodeContext) -> Companion | None:
    if not node_class.maker.needs("nvidia_driver") or not context.kept("gpu_metrics", _LABEL in context.labels):
        return None
    # Nodes whose kubelet keeps its data elsewhere need a DaemonSet of their own.
    sockets = posixpath.normpath(f"{context.kubelet_root}/pod-resources")
    place = "" if sockets == _POD_RESOURCES else digest(sockets)[:8]
    name, label = workloads.name_of(node_class.name, f"metrics-{place}".rstrip("-")), {_LABEL: place or "true"}
    by_default = node_class.default_runtime == "nvidia"
    if not by_default and context.runtime == "docker":
        raise FleetError(
            f"Under Docker, a node of the {node_class.name} class can't give dcgm-exporter the nvidia runtime.",
            "Set gpu_metrics=false for it.",
        )
    # It knows MIG's names by itself.
    resources = ",".join(each for each in node_class.registers if "/" in each and not each.endswith("*"))
    env = manifests.variables(DCGM_EXPORTER_LISTEN=f":{_PORT}", DCGM_EXPORTER_KUBERNETES="true")
    env += manifests.variables(NVIDIA_RESOURCE_NAMES=resources, KUBERNETES_VIRTUAL_GPUS="true") if resources else []
    container = {
        "name": "exporter",
        "image": context.image("gpu_metrics_image", name),
        "env": [manifests.NODE_NAME, *env, *workloads.ALL_CARDS],
        "ports": [{"name": "metrics", "containerPort": _PORT}],
        "readinessProbe": {"httpGet": {"path": "/health", "port": _PORT}, "periodSeconds": 3},
        "securityContext": {**(manifests.PRIVILEGED if node_class.layout else manifests.ADMIN), "runAsUser": 0},
        "volumeMounts": [{**mount, "readOnly": True} for mount in manifests.mounts(pods=_POD_RESOURCES)],
    }
    pod = {
        **({} if by_default else {"runtimeClassName": workloads.RUNTIME_CLASS}),
        "automountServiceAccountToken": False,
        "containers": [container],
        "volumes": [manifests.host_path("pods", sockets, "Directory")],
    }
    spec = {
        "clusterIP": "None",
        "selector": workloads.plugin_labels(name),
        "ports": [{"name": "metrics", "port": _PORT}],
    }
    service = manifests.resource("v1", "Service", name, NAMESPACE, spec=spec)
    service["metadata"]["labels"] = {"app.kubernetes.io/name": "dcgm-exporter", **workloads.plugin_labels(name)}
    service["metadata"]["annotations"] = {"prometheus.io/scrape": "true", "prometheus.io/port": str(_PORT)}
    objects = [
        service,
        *alerts.objects(service, context.fetch),
        workloads.plugin(context, name, {**workloads.selector(node_class.name), **label}, pod),
    ]
    return Companion(name, objects, label)


COMPANION = _exporter
COMPANION_LABEL = _LABEL
