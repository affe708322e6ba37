"""Plans one host's part in an upgrade of Kubernetes: its static pods, if it is a control plane, and its kubelet."""

from ....module_utils.facts.upgrade import PAUSE_FLAG
from ...formats.yaml_text import Document
from ...kube import nodes
from ...model import pins
from ...model.errors import FleetError
from ...model.facts import StaticPods
from ...model.layer import Disturbs
from ...model.roles import KubeadmLayer
from ...model.values import Data, dig, numbers
from ...model.work import Command, PackageWork
from ..common import packages, repositories
from ..common.host import Host
from ..common.target import Target, Upgrade
from ..scheduler_policy import config_file, patch
from . import local_edits, progress, versions
from .prerequisites import PACKAGES

# From etcd's makers: before the first, the step to 3.6 can fail; before the second, removed members can come back.
_ETCD_NEEDED, _ETCD_ADVISED, _WITH_ETCD_3_6 = "3.5.20", "3.5.26", (1, 34)


def plan(host: Host, layer: KubeadmLayer, target: Target, upgrade: Upgrade, new_runtime: bool) -> None:
    node, version = target.cluster.nodes[host.node_name], upgrade.version
    has_static_pods = "static_pods" in host.facts
    old_kubelet = {host.facts["kubelet"]["versions"]["kubelet"], nodes.kubelet_version(node)} != {version}
    if host.name in upgrade.behind:
        _control_plane(host, layer, target, upgrade, new_runtime)
    elif has_static_pods and upgrade.behind and progress.is_left_drained(node):
        _reopen(layer)
    if old_kubelet and host.name not in upgrade.behind:
        # On a control plane, kubeadm may have stopped between the static pods and this.
        _kubeadm(host, layer, target, version, ["node", "phase", "kubelet-config"] if has_static_pods else ["node"])
        layer.add("upgrade_node", f"install kubeadm {version}, and have it write kubelet's config", Disturbs.PODS)
    if old_kubelet:
        kubelet(host, layer, version)
    if old_kubelet or host.name in upgrade.behind:
        _require_fit(host, layer, target, version)
        names = [*(progress.COMPONENTS * has_static_pods), *(["kube-proxy"] if progress.proxy_version(target) else [])]
        layer.data["images"] = [f"{target.image_repository}/{name}:v{version}" for name in names]
        layer.notes += filter(None, [pins.ended("kubernetes", version)])


def _packages(host: Host, layer: KubeadmLayer, names: tuple[str, ...], version: str) -> PackageWork:
    remedy, source = "Check gpu_kubeadm_version and gpu_kubeadm_mirror.", repositories.kubernetes(host, version)
    return packages.pinned(host, layer, names, f"{version}-*", remedy, source)


def kubelet(host: Host, layer: KubeadmLayer, version: str) -> None:
    """Plan giving it that version, which in a rollback is its old one."""
    work = _packages(host, layer, PACKAGES, version)
    layer.add("packages", f"install kubelet and kubectl {version}", Disturbs.PODS, data={"packages": work})
    layer.add("upgrade_kubelet", "restart kubelet", Disturbs.PODS, data={"version": version})


def _kubeadm(host: Host, layer: KubeadmLayer, target: Target, version: str, verb: Command, *ignore: str) -> None:
    ignored = [*host.settings["gpu_kubeadm_ignore_preflight_errors"], *ignore]
    ignored = ["all"] if "all" in map(str.lower, ignored) else ignored  # kubeadm takes no other beside it
    flags = [f"--ignore-preflight-errors={','.join(ignored)}"] * (bool(ignored) and "phase" not in verb)
    work = _packages(host, layer, ("kubeadm",), version)
    layer.data.update({"version": version, "kubeadm_package": work, "upgrade": ["kubeadm", "upgrade", *verb, *flags]})
    if own := _own_settings(host, target):
        layer.notes.append(
            f"kubelet's config differs from the ConfigMap kubelet-config in {', '.join(own)}, and keeps the host's own."
        )


def _own_settings(host: Host, target: Target) -> Data:
    return local_edits.of_kubelet(host.secrets["kubelet_config"], target.cluster.kubelet_config)


def _reopen(layer: KubeadmLayer) -> None:
    layer.add("reopen", "prove the node and admit workloads, while the other control planes are upgraded")


def _control_plane(host: Host, layer: KubeadmLayer, target: Target, upgrade: Upgrade, new_runtime: bool) -> None:
    found, version, is_first = host.facts["static_pods"], upgrade.version, host.name == upgrade.behind[0]
    with layer.refusing():
        _require_manifests(host, layer, found, target)
    with layer.refusing():
        _require_scheduler_config(host, upgrade)
    if "etcd" in found["versions"]:
        _check_etcd(layer, found["versions"]["etcd"], target, version)
    if is_first and not upgrade.begun and "etcd" in found["versions"]:
        layer.add("snapshot", "save a snapshot of etcd", data={"old_version": upgrade.oldest})
    elif is_first and not upgrade.begun:
        layer.notes.append("etcd is external, so it is for you to take its snapshot first.")
    # kubeadm and its package reload systemd, which can cut containers off from their GPUs.
    drains = bool(host.node_class) or new_runtime or host.reload_disturbs == Disturbs.PODS
    if drains:
        layer.add("drain_first", "drain the node before the control plane is touched", Disturbs.PODS)
    applies = is_first and upgrade.applies
    # kubeadm's trial Job may have no other node to run on.
    ignore = ["CreateJob"] * (drains and applies)
    _kubeadm(host, layer, target, version, ["apply", f"v{version}", "--yes"] if applies else ["node"], *ignore)
    layer.add("upgrade_control_plane", f"upgrade the control plane to {version}", Disturbs.SERVICE)
    if drains and host.name != upgrade.behind[-1]:  # the last stays drained, and has the first turn
        _reopen(layer)


def _require_manifests(host: Host, layer: KubeadmLayer, found: StaticPods, target: Target) -> None:
    config = target.cluster.cluster_config
    local_edits.require_same_etcd_data(found, config)
    # A later kubeadm has flags of its own, and the operator's patches are not in its comparison.
    present = (host.facts["kubelet"]["versions"]["kubeadm"], *map(found["versions"].get, progress.COMPONENTS))
    same_release = len({numbers(each)[:2] for each in present if each}) == 1
    texts = list(map(str, local_edits.of_static_pods(found, config)))
    (layer.refusals if same_release and not host.settings["gpu_kubeadm_patches"] else layer.notes).extend(texts)


def _require_scheduler_config(host: Host, upgrade: Upgrade) -> None:
    now = patch.patch(host.secrets["config_files"]["scheduler"], upgrade.oldest, [], [])
    if now.flag:
        document = Document({"text": now.config.text}, now.config.path)
        if config_file.merge(document, "", config_file.minor_of(upgrade.version), [], []).changes:
            raise FleetError(
                f"kube-scheduler {upgrade.version} does not read the apiVersion of {now.config.path}.",
                "Change that to kubescheduler.config.k8s.io/v1 on each control plane. Nothing else in it need change.",
            )


def _check_etcd(layer: KubeadmLayer, present: str, target: Target, version: str) -> None:
    is_pinned = dig(target.cluster.cluster_config, "etcd", "local", "imageTag")
    if is_pinned or numbers(version) < _WITH_ETCD_3_6 or not () < numbers(present) < numbers(_ETCD_ADVISED):
        return
    error = FleetError(
        f"Kubernetes {version} brings etcd 3.6, whose makers ask for {_ETCD_ADVISED} first, and this is {present}.",
        "Upgrade to the newest patch of 1.33 first. If its etcd is older, set etcd.local.imageTag for that.",
    )
    (layer.refusals if numbers(present) < numbers(_ETCD_NEEDED) else layer.notes).append(str(error))


def _require_fit(host: Host, layer: KubeadmLayer, target: Target, version: str) -> None:
    if unpackaged := [name for name in PACKAGES[:2] if name not in host.facts["packages"]]:
        layer.refuse(f"{' and '.join(unpackaged)} did not come from a package.", "Upgrade this host in the same way.")
    present = host.facts["kubelet"]["versions"]["kubelet"]
    if numbers(present) > numbers(version):
        layer.refuse(f"kubelet is {present} here, and is never moved back.", "Raise gpu_kubeadm_version.")
    if host.facts["upgrade"]["lacks_patches"]:
        folder = host.settings["gpu_kubeadm_patches"]
        layer.refuse(f"This host has no folder {folder}.", "Set gpu_kubeadm_patches only for those that have it.")
    if numbers(version) >= (1, 35) and (paths := host.facts["upgrade"]["pause_flag_in"]):
        layer.refuse(f"kubelet {version} does not start with {PAUSE_FLAG}.", f"Take it out of {', '.join(paths)}.")
    with layer.refusing():
        versions.require_kernel(host, version)
    if versions.stops_on_cgroup_v1(host, version, {**target.cluster.kubelet_config, **_own_settings(host, target)}):
        layer.refuse(
            f"kubelet {version} does not start on cgroup v1.",
            "Boot the host with cgroup v2. Or set failCgroupV1: false in the ConfigMap kube-system/kubelet-config, "
            "and add SystemVerification to gpu_kubeadm_ignore_preflight_errors.",
        )
