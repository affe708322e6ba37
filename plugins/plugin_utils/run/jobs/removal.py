"""remove_node.yml and reset.yml: take away what we added, as the host's own records and the Node tell it."""

from ....module_utils import store
from ... import classes
from ...classes import workloads
from ...kube import marks, nodes
from ...layers.common import packages, rdma, repositories
from ...layers.common.draft import Draft
from ...layers.common.host import Host
from ...layers.common.target import Target
from ...layers.container_runtime import planner as runtime
from ...layers.container_toolkit import planner as toolkit
from ...layers.kubeadm import lifetime, pod_subnet, prerequisites
from ...layers.kubeadm import planner as membership
from ...layers.node_class import layout, switch, takeover
from ...layers.nvidia_driver import removal as driver_removal
from ...layers.nvidia_driver import state
from ...layers.scheduler_policy import planner as scheduler
from ...layers.verify import sickness
from ...model.errors import FleetError
from ...model.layer import Disturbs
from ...model.roles import Role
from ...model.values import dig
from ...model.work import Cleanup

LAYERS: tuple[Role, ...] = ("nvidia_driver", "container_toolkit", "container_runtime", "scheduler_policy")

_FLANNEL = ("/etc/cni/net.d/10-flannel.conflist", *pod_subnet.STATE)
_REPOSITORIES = (
    "/etc/apt/sources.list.d/gpufleet-*",
    "/etc/apt/keyrings/gpufleet-*",
    "/etc/yum.repos.d/gpufleet-*",
    "/etc/pki/rpm-gpg/gpufleet-*",
)
_KERNEL_SETTINGS = ("/etc/sysctl.d/99-zz-gpufleet.conf", "/etc/modules-load.d/gpufleet.conf")


def confirmed(host: Host) -> Host:
    return host.taking({"gpu_class": None, "gpu_allow_drain": True, "gpu_driver_takeover": False})


def adapt(host: Host, target: Target) -> Host:
    return confirmed(host)


def _we_joined(host: Host) -> bool:
    return bool(host.record(store.JOIN_RECORD)) and not host.facts["kubelet"]["kubespray"]


def is_founder(host: Host) -> bool:
    return bool(host.facts["kubelet"]["record"])


def _begin(draft: Draft) -> None:
    host = draft.host
    if {host.name, host.node_name} & set(host.settings["gpu_confirm_gone"]):
        raise FleetError("This host is in gpu_confirm_gone, but it answers.", "Name it in gpu_confirm instead.")
    if host.name not in host.settings["gpu_confirm"]:
        raise FleetError("This host is not named in gpu_confirm.", "Name it there, or leave it out with --limit.")
    if draft.target and draft.snapshot:
        membership.check_identity(host, draft.target)
    draft.record["reason"] = "being removed; run that again to finish"
    draft.job.data["ends_maintenance"] = True


def remove_node(draft: Draft) -> None:
    host, settings = draft.host, draft.host.settings
    only_the_dead = settings["gpu_confirm_gone"] and not settings["gpu_confirm"]
    if only_the_dead and {host.name, host.node_name}.isdisjoint(settings["gpu_confirm_gone"]):
        return
    _begin(draft)
    _end_isolation(draft, _remove(draft, _control_plane_leaves(draft)))
    if not draft.job.has("reset_kubeadm"):
        draft.run(draft.scheduler_policy, scheduler.plan, draft.target)


def _control_plane_leaves(draft: Draft) -> bool:
    """run/departures.py decides whether the cluster can do without it."""
    host, node = draft.host, draft.node
    if not (node and marks.is_control_plane(node) and host.control_plane):
        return False
    if not host.settings["gpu_remove_control_plane"]:
        draft.job.notes.append("To take this control plane out of the cluster, add -e gpu_remove_control_plane=true.")
        return False
    lifetime.require_ours(host, node)
    own = {each["address"] for each in host.facts["network"]["addresses"]}
    # A run that was cut off may have reset the host already.
    if not host.joined and own.isdisjoint(nodes.internal_addresses(node)):
        raise FleetError(
            f"This host is in no cluster, and the node {host.node_name} is another machine.", "Check its name."
        )
    if host.joined and not host.joined_by_us:
        raise FleetError("This control plane was not set up by us.", "Run kubeadm reset on it yourself, and then this.")
    return True


def _remove(draft: Draft, as_control_plane: bool = False) -> bool:
    """Say whether the host is then in no cluster."""
    host, node, job = draft.host, draft.node, draft.job
    if marks.class_of(node):
        switch.stop_plugin(draft, marks.class_of(node), "stop the plugin, and clear what it leaves")
    switch.undo_layout(draft)
    if as_control_plane or (_we_joined(host) and not host.facts["kubelet"]["control_plane"]):
        _reset_kubeadm(draft)
        job.add("delete_node", f"delete the Node {host.node_name}")
        return True
    if dig(node, "metadata", "annotations", marks.MANAGED) or marks.out_of_service(node):
        job.add("remove_labels", "take our labels and taints off the node, and leave it in service as a plain one")
        if sick := sickness.of_cards(host, node):
            job.data["stays_cordoned"] = True
            job.data["reminder"] = f"The node stays cordoned, for you to open, as {sick.summary}."
    if host.joined:
        why = "is a control plane" if host.facts["kubelet"]["control_plane"] else "was not joined by us"
        job.notes.append(f"The host {why}, so it stays in the cluster.")
    return not host.joined


def _end_isolation(draft: Draft, gone: bool) -> None:
    """`docker run --gpus` needs NVIDIA_VISIBLE_DEVICES, and so may a plugin that comes back. Otherwise it stays on."""
    host, taken_over = draft.host, dig(draft.node, "metadata", "labels", marks.TAKEN_LABEL) is not None
    others = [
        each["spec"]["template"]
        for each in (draft.snapshot.daemon_sets if draft.snapshot and taken_over else [])
        if takeover.is_foreign_plugin(each) and takeover.is_gpu_plugin(each["spec"]["template"])
    ]
    needed = gone or not all(map(workloads.isolates, others))
    if (
        needed
        and not host.settings["gpu_toolkit_isolation"]
        and toolkit.working_version(host)
        and toolkit.is_isolated(host)
    ):
        draft.run(draft.container_toolkit, toolkit.isolation, False)


def _reset_kubeadm(draft: Draft) -> None:
    """Its next pod subnet may be another, which Flannel's old bridge would not take."""
    host, kubelet = draft.host, draft.host.facts["kubelet"]
    endpoint = kubelet["flags"].get("container-runtime-endpoint") or kubelet["config"].get("containerRuntimeEndpoint")
    command = ["kubeadm", "reset", "--force", *([f"--cri-socket={endpoint}"] if endpoint else [])]
    flannel = host.facts["runtime"]["flannel"]
    work: Cleanup = {
        "commands": [command] if kubelet["versions"]["kubeadm"] else [],
        "interfaces": list(pod_subnet.INTERFACES) if flannel else [],
        "paths": [*(_FLANNEL if flannel else []), store.CLUSTER_RECORD],
    }
    draft.job.add(
        "reset_kubeadm",
        "leave the cluster, with kubeadm reset",
        Disturbs.PODS,
        data={"reset_kubeadm": work, "records": [store.JOIN_RECORD]},
    )


def reset(draft: Draft) -> None:
    host = draft.host
    _begin(draft)
    if host.settings["gpu_confirm_destroy"]:
        ours = _we_joined(host) or is_founder(host)
        if ours:
            _reset_kubeadm(draft)
            if served := classes.named(marks.class_of(draft.node)):
                draft.job.data["reset_kubeadm"]["paths"] += served.leftovers.on_host(host.kubelet_root)
            if split := layout.owner(host, marks.class_of(draft.node)):  # which its pods must let go of first
                draft.job.data["reset_kubeadm"]["commands"] += layout.undo(host, split)
                draft.job.data["reset_kubeadm"]["paths"] += [*layout.AT_BOOT, layout.RECORD]
        elif host.joined:
            draft.job.notes.append("The host was not joined by us, so kubeadm reset is for you to run on it.")
        gone = ours or not host.joined
        draft.node = None  # there is nowhere to drain it to
    elif host.facts["kubelet"]["control_plane"]:
        raise FleetError(
            "This host is a control plane, which is reset only with its whole cluster.",
            "Leave it out, or name the first control plane in gpu_confirm_destroy.",
        )
    else:
        gone = _remove(draft)
    _end_isolation(draft, gone)
    _uninstall(draft, gone)
    if draft.node and draft.steps and not gone and not draft.job.has("remove_labels"):
        draft.job.add("remove_labels", "put the node back in service as a plain one")


def _uninstall(draft: Draft, gone: bool) -> None:
    host, job = draft.host, draft.job
    ours = set(host.record(store.PACKAGE_RECORD).get("installed", [])) & set(host.facts["packages"])
    doomed = sorted(ours & {*toolkit.PACKAGES, *(prerequisites.PACKAGES if gone else ())})
    if set(doomed) & set(toolkit.PACKAGES):
        draft.run(draft.container_runtime, runtime.demote, draft.target)
    if doomed:
        work = packages.work(host, job, {}, remove=doomed)
        job.add(
            "remove_packages", f"remove the packages {', '.join(doomed)}", Disturbs.PODS, data={"remove_packages": work}
        )
    if state.is_ours(host) or not (host.facts["driver"]["runfile"] or state.packages(host)):
        draft.run(draft.nvidia_driver, driver_removal.plan)
    else:
        job.notes.append("The driver was not installed by us, so it stays.")
    files = [
        path
        for path in host.facts["own_files"]
        if path in (toolkit.LINKS_UNIT, rdma.MODULES_FILE) or ".service.d/" in path
    ]
    if (
        files
        or store.PACKAGE_RECORD in host.facts["own_files"]
        or any(map(repositories.is_ours, host.secrets["sources"]))
    ):
        links = "/etc/systemd/system/*.wants/gpufleet-*"
        paths = [links, *files, *_REPOSITORIES, *(_KERNEL_SETTINGS if gone else ()), store.PACKAGE_RECORD]
        job.add("remove_files", "remove our repositories and settings", data={"remove_files": {"paths": paths}})


def destruction_refusals(hosts: list[Host], target: Target | None, inventory: list[str]) -> list[str]:
    named = {host.settings["gpu_confirm_destroy"] for host in hosts}
    founders = [host.name for host in hosts if is_founder(host)]
    nodes = target.snapshot.nodes if target and target.snapshot else {}
    left_out = [name for name in inventory if name not in {host.name for host in hosts}]
    left_out += [name for name in nodes if name not in {*left_out, *(host.node_name for host in hosts)}]
    if len(named) > 1:
        error = FleetError("The hosts differ in gpu_confirm_destroy.", "Give it with -e.")
    elif left_out:
        error = FleetError(
            f"A cluster is destroyed only as a whole, and this run does not reach {', '.join(left_out)}.",
            "Run with every host. Delete the Node of one that is gone for good, and take it out of the inventory.",
        )
    elif not founders and any(host.joined or host.facts["kubelet"]["control_plane"] for host in hosts):
        error = FleetError(
            "No host of this run shows that the cluster was created by us, so it is not destroyed.",
            "Use the tool that made it.",
        )
    elif founders and named != {founders[0]}:
        error = FleetError(
            f"gpu_confirm_destroy is {named.pop()}, but the cluster was created on {founders[0]}.",
            "Check the inventory.",
        )
    else:
        return []
    return [str(error)]
