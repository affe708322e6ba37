"""Proves that a pod which asks for a GPU can compute on it, and that one which does not gets none."""

import re
import time
from dataclasses import dataclass, field
from functools import partial

from .. import classes
from ..classes import admission
from ..classes.base import NodeClass
from ..classes.rdma import RESOURCE as RDMA
from ..cuda_check import challenge, rdma
from ..kube import manifests, marks, nodes
from ..model.errors import FleetError
from ..model.settings import Settings
from ..model.values import Data, dig, merged
from . import drain, events, occupancy, plugins, proof_pods
from .api import Api, wait
from .patching import patch_node

_NOT_READY = "node.kubernetes.io/not-ready"
_TURNED_AWAY_SECONDS = 120
_POLICY_SECONDS = 30  # for the API server to load a new one
_TRIAL_SECONDS = 120
_NOT_PULLED = re.compile("ErrImage|ImagePullBackOff|InvalidImageName")
_CLOSED = "The node stays closed to new workloads. Mend that and run again."
_SEE_KUBELET = "See journalctl -u kubelet there, and run again."
_LIST_CARDS = 'for each in /dev/nvidia[0-9]* /dev/dri/renderD*; do [ ! -e "$each" ] || echo "$each"; done'


@dataclass(frozen=True)
class Subject:
    """A node that is to be proven."""

    name: str
    node_class: NodeClass
    settings: Settings
    resources: dict[str, int]
    memory: list[int]  # each card's MiB
    runtime_class: str | None = None  # which a pod must name to get the nvidia runtime
    verbs: list[str] = field(default_factory=list)  # the devices of its RDMA adapters, if pods are to get them


def await_node(api: Api, name: str, resources: dict[str, int], daemon_sets: list[str], deadline: float) -> None:
    watch = events.Watch(api)

    def lacking() -> str:
        pods = plugins.pods(api, name) if daemon_sets else []
        node = api.get(f"/api/v1/nodes/{name}")
        reason = nodes.shortfall(node, classes.offered(node, api.get), resources, daemon_sets, pods)
        if not reason and any(taint["key"] == _NOT_READY for taint in marks.taints_of(node or {})):
            reason = f"the node is Ready, but kube-controller-manager has not lifted the taint {_NOT_READY}"
        reason = reason and f"{name} does not serve: {reason}"
        return watch.explain(reason, plugins.first_not_ready(api, daemon_sets, pods)) if reason else ""

    reason = wait(lacking, deadline)
    if reason:
        raise FleetError(f"{reason.rstrip('.')}.", "Mend that and run again; gpu_proof_timeout sets the wait.")


def await_boot(api: Api, name: str, boot_id: str, deadline: float) -> None:
    """After a quick reboot the Node is still Ready, and offers what it did before."""

    def outdated() -> str:
        node = api.get(f"/api/v1/nodes/{name}")
        if node is None:
            return f"{name} has not registered"
        same = dig(node, "status", "nodeInfo", "bootID") == boot_id
        return "" if same else f"{name} has not reported since the host booted"

    if reason := wait(outdated, deadline):
        raise FleetError(f"kubelet is not back: {reason}.", _SEE_KUBELET)


def await_heartbeat(api: Api, name: str, deadline: float) -> None:
    """A Node stays Ready for most of a minute after its kubelet has died."""

    def renewed() -> object:
        return dig(
            api.get(f"/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/{name}"), "spec", "renewTime"
        )

    before = renewed()
    if wait(lambda: f"kubelet on {name} sends no heartbeat" if renewed() == before else "", deadline):
        raise FleetError(f"kubelet on {name} sends no heartbeat.", _SEE_KUBELET)


def try_image(api: Api, name: str, image: str, deadline: float) -> None:
    """Run the program with no card, so that an image that can't be had or can't run it costs no node its service.

    Any other trouble may be what the run is about to mend.
    """

    def watch(trouble: str) -> None:
        challenge.check_image(image, trouble)
        if _NOT_PULLED.match(trouble):
            raise FleetError(
                f"{name} can't pull {image}, which its proof needs: {trouble}",
                "No node was taken out of service. Mirror that image, or check gpu_proof_image and gpu_image_registry.",
            )

    node = api.call("GET", f"/api/v1/nodes/{name}")
    proof_pods.clear(api, node)
    command, env = ["python3", *challenge.Challenge().arguments], manifests.variables(**{admission.VARIABLE: "void"})
    pod = proof_pods.manifest(api, node, {"image": image, "command": command, "env": env})
    challenge.check_image(image, proof_pods.run(api, pod, min(deadline, time.monotonic() + _TRIAL_SECONDS), watch)[1])


def pull(api: Api, node: Data, image: str, deadline: float) -> None:
    """Have the node's kubelet pull one of Kubernetes' own images, with its own mirrors and credentials."""
    name, program = node["metadata"]["name"], image.rpartition("/")[2].partition(":")[0]
    remedy = "Nothing was upgraded. Mirror that image, or check gpu_kubeadm_version and the cluster's imageRepository."

    def watch(trouble: str) -> None:
        if _NOT_PULLED.match(trouble):
            raise FleetError(f"{name} can't pull {image}: {trouble}", remedy)

    proof_pods.clear(api, node)
    container = {
        "image": image,
        "command": [program, "--version"],
        "env": manifests.variables(**{admission.VARIABLE: "void"}),
    }
    pod = proof_pods.run(
        api, proof_pods.manifest(api, node, container, nodeName=name, hostNetwork=True), deadline, watch
    )[0]
    if not nodes.is_finished(pod):
        raise FleetError(f"{name} has not pulled {image} in time: its pod is {nodes.trouble(pod)}.", remedy)


def prove(api: Api, subject: Subject, deadline: float) -> str:
    """Return the evidence, or raise."""
    name, node_class, proof = subject.name, subject.node_class, subject.node_class.proof
    node = api.call("GET", f"/api/v1/nodes/{name}")
    proof_pods.clear(api, node)
    request = proof.request(subject.settings) or occupancy.one_of(api, name, subject.resources)
    busy = occupancy.in_the_way(api, node, node_class, subject.resources, request, deadline)
    if not busy:
        try:
            return (_compute if proof.runs_cuda else _open_device)(api, subject, node, request, deadline)
        except challenge.NoRoomError:
            # Where memory is not enforced, neighbours may have taken it all.
            busy = occupancy.running(classes.card_holders(drain.pods_on(api, name), api.get))
            if not busy or not node_class.shares_contexts or proof.limit_mib(subject.settings, subject.memory, request):
                raise
    evidence = f"every GPU is in use, so the proof is what runs on them ({', '.join(busy)}); nothing was evicted"
    return f"{evidence}; {_open_adapters(api, subject, node, deadline)}" if subject.verbs else evidence


def _with_adapters(container: Data) -> Data:
    return merged(container, {"command": rdma.before(container["command"]), "resources": {"limits": {RDMA: 1}}})


def _open_adapters(api: Api, subject: Subject, node: Data, deadline: float) -> str:
    container = _with_adapters({"image": subject.settings["gpu_proof_image"], "command": ["true"]})
    pod, log = proof_pods.run(api, proof_pods.manifest(api, node, container), deadline)
    who = f"On {subject.name}, a pod that asked for RDMA"
    _require_success(pod, log, who)
    return f"a pod {rdma.judge(log, subject.verbs, who)}"


def _open_device(api: Api, subject: Subject, node: Data, request: dict[str, int], deadline: float) -> str:
    proof = subject.node_class.proof
    log = _run_with_a_card(api, subject, node, {"command": list(proof.command)}, request, deadline)
    if len(seen := log.split()) != 1:
        raise FleetError(f"On {subject.name}, a pod that asked for one GPU saw {len(seen)} cards.", _CLOSED)
    return f"a pod that asked for a GPU saw {seen[0]}"


def _compute(api: Api, subject: Subject, node: Data, request: dict[str, int], deadline: float) -> str:
    proof = subject.node_class.proof
    task = challenge.Challenge(proof.limit_mib(subject.settings, subject.memory, request))
    container = {
        "command": ["python3", *task.arguments],
        "env": manifests.variables(NVIDIA_DRIVER_CAPABILITIES="compute,utility"),
    }
    log = _run_with_a_card(api, subject, node, container, request, deadline)
    who = f"On {subject.name}, a pod that asked for one GPU"
    outcome = task.judge(log, who)
    if outcome["devices"] != 1 and not proof.sees_every_card:
        raise FleetError(f"{who} saw {outcome['devices']} cards.", _CLOSED)
    held = f", held to {min(task.limit_mib, outcome['memory_mib'])} MiB" if task.limit_mib else ""
    adapters = f", and {rdma.judge(log, subject.verbs, f'{who} and RDMA')}" if subject.verbs else ""
    return f"a pod that asked for a GPU computed the right answer on {outcome['model']}{held}{adapters}"


def _run_with_a_card(
    api: Api, subject: Subject, node: Data, container: Data, request: dict[str, int], deadline: float
) -> str:
    node_class, image = subject.node_class, subject.settings["gpu_proof_image"]
    scheduler, (in_container, in_pod) = node_class.scheduler, node_class.serving.asking(request)
    container = {**container, "image": image, **in_container}
    manifest = proof_pods.manifest(
        api,
        node,
        _with_adapters(container) if subject.verbs else container,
        schedulerName=scheduler.name if scheduler and scheduler.named_by_pods else "default-scheduler",
        runtimeClassName=subject.runtime_class if node_class.suits_runtime_class else None,
        **in_pod,
    )
    if scheduler and not scheduler.named_by_pods:
        _await_webhook(api, manifest, scheduler.name, deadline)
    patience = min(deadline, time.monotonic() + _TURNED_AWAY_SECONDS)
    while True:
        if scheduler and scheduler.wakes_by_node_change:
            patch_node(api, subject.name, lambda node: marks.touch_patch())
        pod, log = proof_pods.run(api, manifest, deadline, partial(challenge.check_image, image))
        # kubelet turns a pod away while a restarted plugin has yet to register, though the Node shows the old count.
        if dig(pod, "status", "reason") != "UnexpectedAdmissionError" or time.monotonic() > patience:
            break
        time.sleep(5)
    challenge.check_image(image, log)
    _require_success(pod, log, f"On {subject.name}, a pod that asked for one GPU")
    return log


def _require_success(pod: Data, log: str, who: str) -> None:
    if dig(pod, "status", "phase") != "Succeeded":
        raise FleetError(f"{who} failed ({nodes.trouble(pod)}). {log.strip()[-500:]}".rstrip(), _CLOSED)


def _await_webhook(api: Api, manifest: Data, scheduler: str, deadline: float) -> None:
    """While it does not answer, the API server admits pods as they are, and they never run."""

    def missed() -> str:
        chosen = proof_pods.as_admitted(api, manifest)["schedulerName"]
        return "" if chosen == scheduler else f"A pod that asks for a GPU goes to {chosen}"

    if reason := wait(missed, deadline):
        raise FleetError(
            f"{reason}, as the webhook of {scheduler} does not take it.",
            "The API server must reach that scheduler's Service. See its log, and kube-apiserver's.",
        )


def prove_isolation(api: Api, subject: Subject, deadline: float) -> str:
    """Run a pod that asks for no GPU, and tries for all of them as a CUDA image does."""
    container = {
        "image": subject.settings["gpu_proof_image"],
        "command": ["sh", "-c", _LIST_CARDS],
        "env": manifests.variables(**{admission.VARIABLE: "all"}),
    }
    node = api.call("GET", f"/api/v1/nodes/{subject.name}")
    manifest = proof_pods.manifest(api, node, container, runtimeClassName=subject.runtime_class)
    cause = "Check the two accept-nvidia-visible-devices keys of the toolkit's config.toml, and its runtime's program."

    def unchanged() -> str:
        admitted = proof_pods.as_admitted(api, manifest)["containers"][0]["env"]
        return "the API server does not yet apply the isolating policy" if container["env"][0] in admitted else ""

    if subject.node_class.isolated_by_policy:
        cause = f"Check that every kube-apiserver has the feature gate and the admission plugin {manifests.MUTATING}."
        wait(unchanged, min(deadline, time.monotonic() + _POLICY_SECONDS))
    pod, log = proof_pods.run(api, manifest, deadline)
    who = f"On {subject.name}, a pod that asked for no GPU"
    _require_success(pod, log, who)
    if log.strip():
        raise FleetError(f"{who} got {', '.join(log.split())}.", f"{cause} {_CLOSED}")
    return "a pod that asked for none got none"
