"""NVIDIA's device plugin, from our manifests or from its chart. Several classes use it."""

import json

from ..kube import manifests
from ..kube.manifests import NAMESPACE
from ..kube.marks import VARIANT_LABEL
from ..model.errors import FleetError
from ..model.settings import Settings
from ..model.values import Data, dig, digest, merged
from ..model.work import Chart
from . import workloads
from .base import NodeContext, Plugin

SHARED = "nvidia.com/gpu.shared"

MPS_ROOT = "/run/nvidia/mps"
_MPS_VOLUMES = [manifests.host_path("mps", MPS_ROOT), manifests.host_path("shm", f"{MPS_ROOT}/shm")]
_MPS_MOUNTS = manifests.mounts(mps="/mps", shm="/dev/shm")
_MPS_DAEMON = "-mps-control-daemon"  # as in the chart
_CONFIG_FILE = manifests.variables(CONFIG_FILE="/config/config.yaml")
# What keeps the chart on this class's nodes, and lets us find and replace its pods.
_OUR_VALUES = ("nodeSelector", "affinity", "updateStrategy", "fullnameOverride", "namespaceOverride", "config")


def replicas_in_force(context: NodeContext) -> Settings:
    variant = context.labels.get(VARIANT_LABEL, "")
    return {"gpu_replicas": context.kept("gpu_replicas", int(variant) if variant.isdigit() else None)}


def shared_resources(settings: Settings, memory: list[int]) -> dict[str, int]:
    if not 2 <= settings["gpu_replicas"] <= 1000:
        raise FleetError(f"gpu_replicas is {settings['gpu_replicas']}.", "Set it to between 2 and 1000.")
    return {SHARED: len(memory) * settings["gpu_replicas"]}


def plugin(context: NodeContext, node_class: str, sharing: str | None = None, mig: bool = False) -> Plugin:
    """`sharing` is the plugin's own word for the method: mps or timeSlicing."""
    variant = str(context.settings["gpu_replicas"]) if sharing else ""
    name, nodes = workloads.name_of(node_class, variant), workloads.selector(node_class, variant)
    names = [name, name + _MPS_DAEMON] if sharing == "mps" else [name]
    # Two shares of one card give no more than one, so a pod that asks for them is turned away.
    method = {
        "renameByDefault": True,
        "failRequestsGreaterThanOne": True,
        "resources": [{"name": "nvidia.com/gpu", "replicas": context.settings["gpu_replicas"]}],
    }
    config = json.dumps({"version": "v1", "sharing": {sharing: method}}) if sharing else ""
    isolates = bool(context.settings["gpu_toolkit_isolation"])
    # A variant that is new starts out with the method and image of the one that the node leaves.
    like = name if context.deployed(name) else workloads.name_of(node_class, context.labels.get(VARIANT_LABEL, ""))
    image = context.image("gpu_device_plugin_image", like)
    if _method(context, names, like) == "helm":
        labels = {**nodes, **({"nvidia.com/mps.capable": "true"} if sharing == "mps" else {})}
        return Plugin(names, chart=_chart(context, name, like, nodes, config, mig), labels=labels, isolates=isolates)
    objects = [manifests.resource("v1", "ConfigMap", name, NAMESPACE, data={"config.yaml": config})] if config else []
    objects.append(workloads.plugin(context, name, nodes, _pod(context, name, image, sharing, mig)))
    if sharing == "mps":
        objects.append(workloads.plugin(context, names[1], nodes, _mps_pod(name, image)))
    return Plugin(names, objects, labels=nodes, isolates=isolates)


def _method(context: NodeContext, names: list[str], like: str) -> str:
    name, deployed, named = names[0], context.deployed(like), context.settings["gpu_device_plugin_method"]
    by_helm = dig(deployed, "metadata", "labels", "app.kubernetes.io/managed-by") == "Helm"
    current = deployed and ("helm" if by_helm else "manifest")
    if current and like == name and named not in (None, current):
        removal = f"helm uninstall {name}" if by_helm else f"kubectl delete daemonset {' '.join(names)}"
        raise FleetError(
            f"gpu_device_plugin_method is {named}, but {name} was deployed by the method {current}.",
            f"Unset it, or first remove that plugin from all its nodes: {removal} --namespace {NAMESPACE}",
        )
    if (named or current) != "helm" and context.settings["gpu_device_plugin_values"]:
        raise FleetError("gpu_device_plugin_values is only for the chart.", "Set gpu_device_plugin_method=helm.")
    return str(named or current or "manifest")


def _config_volume(name: str) -> Data:
    return {"name": "config", "configMap": {"name": name}}


def _pod(context: NodeContext, name: str, image: str, sharing: str | None, mig: bool) -> Data:
    env = manifests.variables(FAIL_ON_INIT_ERROR="true")
    mounts, volumes = manifests.mounts(sockets=workloads.SOCKETS), [workloads.SOCKETS_VOLUME]
    if context.settings["gpu_toolkit_isolation"]:
        # The plugin asks for the cards in that way too, which spares it CAP_SYS_ADMIN.
        env.append(workloads.BY_MOUNTS)
        mounts += manifests.mounts(all="/var/run/nvidia-container-devices/all")
        volumes.append(manifests.host_path("all", "/dev/null", "CharDevice"))
    if sharing:
        env += _CONFIG_FILE
        mounts += manifests.mounts(config="/config")
        volumes.append(_config_volume(name))
    if sharing == "mps":
        env += [*manifests.variables(MPS_ROOT=MPS_ROOT), *workloads.ALL_CARDS]
        mounts += _MPS_MOUNTS
        volumes += _MPS_VOLUMES
    if mig:  # in its CDI modes the toolkit ignores the variable, and only privilege reaches MIG's monitor device
        env += [*manifests.variables(MIG_STRATEGY="mixed", NVIDIA_MIG_MONITOR_DEVICES="all"), *workloads.ALL_CARDS]
    container = {
        "name": "plugin",
        "image": image,
        "env": env,
        "securityContext": manifests.PRIVILEGED if mig else manifests.UNPRIVILEGED,
        "volumeMounts": mounts,
    }
    first = {"initContainers": [_await_mps_daemon(image)]} if sharing == "mps" else {}
    return {"automountServiceAccountToken": False, **first, "containers": [container], "volumes": volumes}


def _await_mps_daemon(image: str) -> Data:
    """The daemon's pod makes the shared memory's folder anew, so a plugin that came first would keep a deleted one."""
    return {
        "name": "await-daemon",
        "image": image,
        "command": ["/bin/sh", "-c", "until test -e /mps/.ready; do sleep 1; done"],
        "env": manifests.variables(NVIDIA_VISIBLE_DEVICES="void"),
        "securityContext": manifests.UNPRIVILEGED,
        "volumeMounts": _MPS_MOUNTS[:1],
    }


def _mps_pod(name: str, image: str) -> Data:
    common = {"image": image, "securityContext": manifests.PRIVILEGED}
    shared_memory = {
        "name": "mount-shm",
        "command": ["mps-control-daemon", "mount-shm"],
        "volumeMounts": [{**_MPS_MOUNTS[0], "mountPropagation": "Bidirectional"}],
    }
    daemon = {
        "name": "daemon",
        "command": ["mps-control-daemon"],
        "env": [manifests.NODE_NAME, *_CONFIG_FILE, *workloads.ALL_CARDS],
        "volumeMounts": [*_MPS_MOUNTS, *manifests.mounts(config="/config")],
    }
    return {
        "automountServiceAccountToken": False,
        "hostPID": True,
        "initContainers": [{**shared_memory, **common}],
        "containers": [{**daemon, **common}],
        "volumes": [*_MPS_VOLUMES, _config_volume(name)],
    }


def _chart(context: NodeContext, name: str, like: str, nodes: dict[str, str], config: str, mig: bool) -> Chart:
    own = context.settings["gpu_device_plugin_values"]
    taken = [key for key in _OUR_VALUES if key in own]
    if taken:
        raise FleetError(
            f"gpu_device_plugin_values sets {', '.join(taken)}, which the node's class decides.", "Leave that out."
        )
    security = own.get("securityContext")
    if mig and security and not dig(security, "privileged"):
        raise FleetError(
            "gpu_device_plugin_values has a securityContext that is not privileged, so the plugin could not read MIG.",
            "Leave securityContext out.",
        )
    admin = dig(security, "privileged") or "SYS_ADMIN" in dig(security, "capabilities", "add", default=[])
    if security and not admin and context.settings["gpu_toolkit_isolation"]:
        raise FleetError(
            "gpu_device_plugin_values has a securityContext without SYS_ADMIN, so under isolation the plugin would "
            "see no card.",
            "Add that capability, leave securityContext out, or set gpu_toolkit_isolation=false.",
        )
    label = dig(context.deployed(like), "metadata", "labels", "helm.sh/chart")
    deployed_version = label and label.removeprefix("nvidia-device-plugin-")
    version = context.kept("gpu_device_plugin_chart_version", deployed_version)
    ours = {
        "fullnameOverride": name,
        "selectorLabelsOverride": workloads.plugin_labels(name),
        "nodeSelector": nodes,
        "affinity": None,  # the chart's own wants labels that only feature discovery sets
        "tolerations": [{"operator": "Exists"}],
        "updateStrategy": {"type": "OnDelete"},
        **workloads.runtime_choice(context, name),
        **workloads.list_strategy(context, own, "gpu_device_plugin_values"),
        **({"config": {"default": "default", "map": {"default": config}}} if config else {}),
        **({"migStrategy": "mixed", "securityContext": manifests.PRIVILEGED} if mig else {}),
    }
    image = workloads.chart_image(context, "gpu_device_plugin_image", like, deployed_version, version)
    values = merged(merged({"image": image}, own), ours)
    mark = digest([version, values])
    return {
        "title": "NVIDIA's chart",
        "release": name,
        "namespace": NAMESPACE,
        "name": "nvidia-device-plugin",
        "variable": "gpu_device_plugin_chart",
        "version": version,
        # The requests are not in the digest, as they are no reason to replace a plugin that serves.
        "values": {**workloads.requests(context.fetch), **merged(values, {"podAnnotations": {workloads.DIGEST: mark}})},
        "digest": mark,
    }
