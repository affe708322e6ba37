"""Builds the DaemonSets of plugins and extenders."""

from collections.abc import Sequence

from ..kube import manifests, marks
from ..kube.manifests import NAMESPACE, Fetch
from ..kube.marks import CLASS_LABEL, CONTROL_PLANE_LABELS, PLUGIN_LABEL, VARIANT_LABEL
from ..model.errors import FleetError
from ..model.settings import SettingName
from ..model.values import Data, dig, merged, numbers
from .base import Extender, NodeClass, NodeContext

DIGEST = "gpufleet/values"  # on the pods of a chart's plugin
RUNTIME_CLASS = "nvidia"
SOCKETS = "/var/lib/kubelet/device-plugins"
SOCKETS_VOLUME = manifests.host_path("sockets", SOCKETS, "Directory")
# How NVIDIA's plugin hands cards to a toolkit that ignores NVIDIA_VISIBLE_DEVICES.
BY_MOUNTS = {"name": "DEVICE_LIST_STRATEGY", "value": "volume-mounts"}
ALL_CARDS = manifests.variables(NVIDIA_VISIBLE_DEVICES="all", NVIDIA_DRIVER_CAPABILITIES="compute,utility")


def name_of(node_class: str, variant: str = "") -> str:
    return "-".join(filter(None, ["gpufleet", node_class, variant])).replace("_", "-")


def selector(node_class: str, variant: str = "") -> dict[str, str]:
    return {CLASS_LABEL: node_class, **({VARIANT_LABEL: variant} if variant else {})}


def plugin_labels(name: str) -> dict[str, str]:
    return {PLUGIN_LABEL: name.removeprefix("gpufleet-")}


def runtime_class(kubernetes_version: str) -> Data:
    api = "v1" if numbers(kubernetes_version) >= (1, 20) else "v1beta1"
    return manifests.resource(f"node.k8s.io/{api}", "RuntimeClass", RUNTIME_CLASS, None, handler="nvidia")


def isolates(pod: Data | None) -> bool:
    """Say whether a plugin's pod, or the template of its pods, hands out cards as mounts."""
    return any(BY_MOUNTS in container.get("env", []) for container in dig(pod, "spec", "containers", default=[]))


def release_digest(daemon_set: Data | None) -> list[str]:
    """It changes with a chart's values. HAMi's has a second, for those that its plugin does not read."""
    places = (daemon_set, dig(daemon_set, "spec", "template"))
    return [dig(each, "metadata", "annotations", DIGEST, default="") for each in places]


def requests(fetch: Fetch) -> Data:
    """Return the `resources` of our containers, without which a ResourceQuota turns them away.

    On a node that is full, any more than zero would have a plugin preempt a job, and keep a proof Pending. Where a
    LimitRange has a default, that is left to apply, since zero may be under its minimum.
    """
    ranges = dig(fetch(f"/api/v1/namespaces/{NAMESPACE}/limitranges"), "items", default=[])
    given = {name for each in ranges for limit in each["spec"]["limits"] for name in limit.get("defaultRequest", {})}
    return {"resources": {"requests": {name: "0" for name in ("cpu", "memory") if name not in given}}}


def requesting(pod: Data, fetch: Fetch) -> Data:
    kinds, ours = [kind for kind in ("initContainers", "containers") if kind in pod], requests(fetch)
    return {**pod, **{kind: [merged(ours, container) for container in pod[kind]] for kind in kinds}}


def list_strategy(context: NodeContext, own: Data, variable: str) -> Data:
    """Return the value that has a chart's plugin do so, where the toolkit is to isolate. `own` are the user's."""
    if not context.settings["gpu_toolkit_isolation"]:
        return {}
    if (theirs := dig(own, "deviceListStrategy")) not in (None, BY_MOUNTS["value"]):
        raise FleetError(
            f"{variable} sets deviceListStrategy to {theirs}, but isolation needs {BY_MOUNTS['value']}.",
            "Leave that out, or set gpu_toolkit_isolation=false.",
        )
    return {"deviceListStrategy": BY_MOUNTS["value"]}


def chart_image(
    context: NodeContext, key: SettingName, like: str, deployed_version: str | None, version: object
) -> Data:
    """Return a chart's value `image`. The tag follows the chart's version, unless another is named or deployed."""
    repository, __, tag = context.image(key, like).rpartition(":")
    if not repository or "@" in repository or "/" in tag:
        raise FleetError(f"The chart needs {key} as NAME:TAG.", "Give it with a tag and no digest.")
    chosen = key in context.settings["named"] or (deployed_version and tag != f"v{deployed_version}")
    return {"repository": repository, **({"tag": tag} if chosen and tag != f"v{version}" else {})}


def token_secret(account: str) -> Data:
    secret = manifests.resource(
        "v1", "Secret", f"{account}-token", NAMESPACE, type="kubernetes.io/service-account-token"
    )
    secret["metadata"]["annotations"] = {"kubernetes.io/service-account.name": account}
    return secret


def with_lasting_token(objects: list[Data]) -> list[Data]:
    """Give the DaemonSet, which is last, a token that never expires. A program that reads its own once needs that."""
    *others, daemon_set = objects
    pod = daemon_set["spec"]["template"]["spec"]
    secret, container = token_secret(pod["serviceAccountName"]), pod["containers"][0]
    mount = {"name": "token", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "readOnly": True}
    changes = {
        "automountServiceAccountToken": False,
        "volumes": [*pod.get("volumes", []), {"name": "token", "secret": {"secretName": secret["metadata"]["name"]}}],
        "containers": [{**container, "volumeMounts": [*container.get("volumeMounts", []), mount]}],
    }
    return [*others, secret, merged(daemon_set, {"spec": {"template": {"spec": changes}}})]


def runtime_choice(context: NodeContext, name: str) -> Data:
    """Once there it stays: it does no harm where nvidia is the default, and other nodes may need it."""
    deployed = dig(context.deployed(name), "spec", "template", "spec", "runtimeClassName")
    return {"runtimeClassName": RUNTIME_CLASS} if deployed or not context.settings["gpu_runtime_default"] else {}


def plugin(context: NodeContext, name: str, nodes: dict[str, str], pod: Data) -> Data:
    pod = {**pod, **runtime_choice(context, name), "nodeSelector": nodes}
    return manifests.daemon_set(name, NAMESPACE, plugin_labels(name), pod)


def reporting_plugin(
    context: NodeContext,
    node_class: str,
    container: Data,
    verbs: dict[str, list[str]],
    folders: dict[str, str] | None = None,
) -> list[Data]:
    """Return the objects of a plugin that finds its pods, and reports its cards, through the API server.

    It sees the host's `folders` under their own paths.
    """
    name, folders = name_of(node_class), folders or {}
    container = {
        "name": "plugin",
        "securityContext": manifests.UNPRIVILEGED,
        "volumeMounts": manifests.mounts(sockets=SOCKETS, **folders),
        **container,
        "env": [manifests.NODE_NAME, *container.get("env", [])],
    }
    volumes = [SOCKETS_VOLUME, *(manifests.host_path(*each) for each in folders.items())]
    pod = {"serviceAccountName": name, "containers": [container], "volumes": volumes}
    return [*manifests.access(name, NAMESPACE, verbs), plugin(context, name, selector(node_class), pod)]


def extender(context: NodeContext, spec: Extender) -> list[Data]:
    """One runs on each control plane, so that none is lost with a node. Each scheduler keeps to one of them."""
    labels = {"gpufleet/extender": spec.name}
    container = {
        "name": "extender",
        "readinessProbe": {"tcpSocket": {"port": spec.port}, "periodSeconds": 2},
        "securityContext": manifests.UNPRIVILEGED,
        **spec.container(context),
    }
    terms = [{"matchExpressions": [{"key": label, "operator": "Exists"}]} for label in CONTROL_PLANE_LABELS]
    pod = {
        "serviceAccountName": spec.name,
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}},
        "containers": [container],
    }
    service = {"selector": labels, "ports": [{"port": spec.port, "protocol": "TCP"}], "sessionAffinity": "ClientIP"}
    objects = [
        *manifests.access(spec.name, NAMESPACE, spec.verbs),
        manifests.daemon_set(spec.name, NAMESPACE, labels, pod, "RollingUpdate"),
    ]
    return [
        *(with_lasting_token(objects) if spec.reads_token_once else objects),
        manifests.resource("v1", "Service", spec.name, NAMESPACE, spec=service),
    ]


def deployed_for(node_class: NodeClass, everything: Sequence[Data]) -> list[Data]:
    """Return its plugins, and then its extender."""
    on_nodes = [
        each
        for each in everything
        if marks.runs_our_plugin(each)
        and dig(each, "spec", "template", "spec", "nodeSelector", marks.CLASS_LABEL) == node_class.name
    ]
    extender = node_class.extender and (NAMESPACE, node_class.extender.name)
    return on_nodes + [d for d in everything if (d["metadata"]["namespace"], d["metadata"]["name"]) == extender]


def proof_pod(container: Data, fetch: Fetch) -> Data:
    return requesting(
        {
            "tolerations": [{"operator": "Exists"}],
            "priorityClassName": "gpufleet-proof",
            "restartPolicy": "Never",
            "automountServiceAccountToken": False,
            "containers": [{"name": "proof", "securityContext": manifests.UNPRIVILEGED, **container}],
        },
        fetch,
    )
