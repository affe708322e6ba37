"""HAMi: its own scheduler places each pod on a card, and a library in the pod holds it to its share."""

import json

from ..kube.manifests import NAMESPACE
from ..kube.marks import CONTROL_PLANE_LABELS, UNPROVEN
from ..model.errors import FleetError
from ..model.settings import Settings
from ..model.values import Data, dig, digest, merged, numbers
from ..model.work import Chart
from . import ledgers, limits, workloads
from .base import PROOF_MIB, Leftovers, NodeClass, NodeContext, Plugin, Proof, Scheduler

# Under its usual name, nvidia.com/gpu, its webhook would take the pods of exclusive nodes too.
_RESOURCE, _MEMORY = "nvidia.com/vgpu", "nvidia.com/gpumem"
_RELEASE = workloads.name_of("hami")
_PLUGIN = f"{_RELEASE}-device-plugin"
_SCHEDULER = Scheduler("hami-scheduler", f"{_RELEASE}-scheduler")
_SHARES = "gpufleet/shares"
_REGISTER = "hami.io/node-nvidia-register"
_FIRST_KUBERNETES, _FIRST_CHART = (1, 23), (2, 10)
_OUR_VALUES = (
    *("resourceName", "resourceMem", "schedulerName", "fullnameOverride", "namespaceOverride", "device-config"),
    *("global.gpuHookPath", "scheduler.forceOverwriteDefaultScheduler", "scheduler.admissionWebhook.enabled"),
    *(f"devicePlugin.{key}" for key in ("enabled", "nvidiaNodeSelector", "updateStrategy", "deviceSplitCount")),
)
# The scheduler's values that reach the plugin's pods too.
_IN_PLUGINS_TEMPLATE = ("leaderElect", "defaultSchedulerPolicy")
# The keys of its device config that the chart would take from a value, with the chart's defaults.
_FROM_VALUES = {
    "resourceMemoryPercentageName": ("resourceMemPercentage", "nvidia.com/gpumem-percentage"),
    "resourceCoreName": ("resourceCores", "nvidia.com/gpucores"),
    "resourcePriorityName": ("resourcePriority", "nvidia.com/priority"),
    "preConfiguredDeviceMemory": ("devicePlugin.preConfiguredDeviceMemory", 0),
    "deviceMemoryScaling": ("devicePlugin.deviceMemoryScaling", 1),
    "deviceCoreScaling": ("devicePlugin.deviceCoreScaling", 1),
    "enableNumaTopology": ("devicePlugin.enableNumaTopology", False),
    "runtimeClassName": ("devicePlugin.runtimeClassName", ""),
    "gpuCorePolicy": ("devices.nvidia.gpuCorePolicy", "default"),
    "libCudaLogLevel": ("devices.nvidia.libCudaLogLevel", 1),
}


def _in_force(context: NodeContext) -> Settings:
    deployed = context.deployed(_PLUGIN)
    shares = dig(deployed, "spec", "template", "metadata", "annotations", _SHARES)
    chart = dig(deployed, "metadata", "labels", "helm.sh/chart")
    return {
        "gpu_hami_shares": context.kept("gpu_hami_shares", shares and int(shares)),
        "gpu_hami_version": context.kept("gpu_hami_version", chart and chart.removeprefix("hami-")),
    }


def _deployments(context: NodeContext) -> list[Data]:
    found = dig(context.fetch("/apis/apps/v1/deployments"), "items", default=[])
    return [
        each for each in found if dig(each, "metadata", "labels", "app.kubernetes.io/component") == "hami-scheduler"
    ]


def _misfits(context: NodeContext) -> list[FleetError]:
    errors = [
        FleetError(
            f"The cluster has another HAMi, {each['metadata']['namespace']}/{each['metadata']['name']}, and two "
            "schedulers would hand out the same cards.",
            "Uninstall it first.",
        )
        for each in _deployments(context)
        if each["metadata"]["name"] != _SCHEDULER.deployment
    ]
    if numbers(context.kubernetes) < _FIRST_KUBERNETES:
        errors.append(
            FleetError(f"HAMi needs Kubernetes 1.23, but the cluster has {context.kubernetes}.", "Upgrade it.")
        )
    if numbers(context.settings["gpu_hami_version"]) < _FIRST_CHART:
        errors.append(FleetError("gpu_hami_version is before 2.10.0, whose values we write.", "Raise it, or unset it."))
    return errors


def _device_config(settings: Settings) -> str:
    """The chart's own has every maker's devices, and would have the webhook take pods that ask for amd.com/gpu."""
    own = settings["gpu_hami_values"]
    nvidia = {key: dig(own, *path.split("."), default=default) for key, (path, default) in _FROM_VALUES.items()}
    nvidia |= {
        "resourceCountName": _RESOURCE,
        "resourceMemoryName": _MEMORY,
        "deviceSplitCount": settings["gpu_hami_shares"],
        "overwriteEnv": str(dig(own, "scheduler", "overwriteEnv")).lower() == "true",
        "defaultGPUNum": 1,
        "memoryFactor": 1,
    }
    return json.dumps({"nvidia": nvidia}, default=str)


def _defaults(context: NodeContext) -> Data:
    """The values that the user's may replace. No node can be proven without the scheduler, so it must always run."""
    place: Data = {"tolerations": [{"key": UNPROVEN["key"], "operator": "Exists"}]}
    if context.has_control_planes:
        anywhere = [{"operator": "Exists", "effect": "NoSchedule"}]
        place = {"nodeSelector": {CONTROL_PLANE_LABELS[0]: ""}, "tolerations": anywhere}
    registry, closed = context.settings["gpu_image_registry"] or "", {"type": "ClusterIP"}
    image = {"registry": registry or context.image_repository, "repository": "kube-scheduler"}
    return {
        "global": {"imageRegistry": registry},
        "scheduler": {**place, "patch": place, "service": closed, "kubeScheduler": {"image": image}},
        "devicePlugin": {"service": closed},
    }


def _values(context: NodeContext) -> Data:
    settings, own = context.settings, context.settings["gpu_hami_values"]
    taken = [path for path in _OUR_VALUES if dig(own, *path.split(".")) is not None]
    if taken:
        raise FleetError(f"gpu_hami_values sets {', '.join(taken)}, which the class decides.", "Leave that out.")
    ours = {
        "fullnameOverride": _RELEASE,
        "resourceName": _RESOURCE,
        "device-config": {"content": _device_config(settings)},
        "global": {"labels": workloads.plugin_labels(_RELEASE)},
        "devicePlugin": {
            "nvidiaNodeSelector": {"gpu": None, **workloads.selector("hami")},
            "tolerations": [{"operator": "Exists"}],
            "updateStrategy": {"type": "OnDelete", "rollingUpdate": None},
            "podAnnotations": {_SHARES: str(settings["gpu_hami_shares"])},
            **workloads.list_strategy(context, dig(own, "devicePlugin", default={}), "gpu_hami_values"),
        },
    }
    return merged(merged(_defaults(context), own), ours)


def _plugin(context: NodeContext) -> Plugin:
    values, version = _values(context), context.settings["gpu_hami_version"]
    # Left out of the digests, so that an upgrade of the cluster changes nothing else.
    tag = dig(values, "scheduler", "kubeScheduler", "image", "tag") or f"v{context.kubernetes}"
    read_by_plugin = {key: dig(values, "scheduler", key) for key in _IN_PLUGINS_TEMPLATE}
    whole, mark = digest([version, values]), digest([version, {**values, "scheduler": read_by_plugin}])
    differs = dig(context.deployed(_PLUGIN), "metadata", "annotations", workloads.DIGEST) != whole
    late = {
        "global": {"annotations": {workloads.DIGEST: whole}},
        "scheduler": {"kubeScheduler": {"image": {"tag": tag}}},
        "devicePlugin": {"podAnnotations": {workloads.DIGEST: mark}},
    }
    pods = [each["spec"]["template"]["spec"] for each in _deployments(context) if each["spec"].get("replicas") != 0]
    chart: Chart = {
        "title": "HAMi's chart",
        "release": _RELEASE,
        "namespace": NAMESPACE,
        "name": "hami",
        "variable": "gpu_hami_chart",
        "version": version,
        "values": merged(values, late),
        "digest": mark,
        "class_wide": "A change to gpu_hami_values, gpu_hami_shares, gpu_hami_version or the registry"
        if differs
        else "",
        "stale": differs or not any(each["image"].endswith(f":{tag}") for pod in pods for each in pod["containers"]),
        "pod_labels": {_PLUGIN: workloads.plugin_labels(_RELEASE)},  # for which the chart has no value
    }
    return Plugin([_PLUGIN], chart=chart, isolates=bool(context.settings["gpu_toolkit_isolation"]))


def _register(node: Data) -> dict[str, int]:
    try:
        cards = json.loads(dig(node, "metadata", "annotations", _REGISTER, default="[]"))
        return {card["id"]: int(card["devmem"]) for card in sorted(cards, key=lambda card: card.get("index", 0))}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return {}  # another's HAMi from before 2.8, whose shares are then only counted


CLASS = NodeClass(
    name="hami",
    also_labelled={},
    resources=lambda settings, memory: {_RESOURCE: len(memory) * limits.shares(settings, "gpu_hami_shares")},
    proof=Proof(lambda settings: {_RESOURCE: 1, _MEMORY: PROOF_MIB}, lambda settings, memory, request: PROOF_MIB),
    registers=(_RESOURCE,),
    plugin=_plugin,
    in_force=_in_force,
    misfits=_misfits,
    ledger=ledgers.by_uuid(_MEMORY, "MiB", _RESOURCE, _register, "hami.io/vgpu-devices-allocated"),
    leftovers=Leftovers(
        annotations=(_REGISTER, "hami.io/node-nvidia-score", "hami.io/mutex.lock"),
        paths=("/usr/local/vgpu", "/tmp/vgpulock"),
        objects=(
            f"/api/v1/namespaces/{NAMESPACE}/secrets/{_SCHEDULER.deployment}-tls",
            f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/{_SCHEDULER.name}",
        ),
        everywhere=("hami.io/node-handshake",),
    ),
    scheduler=_SCHEDULER,
    shares_vary=True,
    shares_contexts=True,
    pods_need_plugin=True,  # a new one overwrites the library that they have loaded
)
