"""Proves that a node hands a GPU to a pod."""

import re
import time

from .. import marks
from ..classes.base import NAMESPACE, NodeClass
from ..config.manifests import UNPRIVILEGED
from ..errors import FleetError
from ..values import Data, dig
from . import drain, nodes, objects, plugins
from .api import Api, ApiError, wait
from .patching import patch_node

_PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"
_NOT_READY = "node.kubernetes.io/not-ready"
_LABEL = "gpufleet/proof"
# Without it the pod would get the cluster's default priority, and could preempt a user's pod.
_PRIORITY = {
    "apiVersion": "scheduling.k8s.io/v1",
    "kind": "PriorityClass",
    "metadata": {"name": "gpufleet-proof"},
    "value": 0,
    "preemptionPolicy": "Never",
}
_TURNED_AWAY_SECONDS = 120


def await_node(api: Api, name: str, resources: dict[str, int], daemon_sets: list[str], deadline: float) -> None:
    def lacking() -> str:
        pods = plugins.pods(api, name) if daemon_sets else []
        node = api.get(f"/api/v1/nodes/{name}")
        reason = nodes.shortfall(node, resources, daemon_sets, pods)
        if not reason and any(taint["key"] == _NOT_READY for taint in marks.taints_of(node or {})):
            return f"the node is Ready, but kube-controller-manager has not lifted the taint {_NOT_READY}"
        return reason

    reason = wait(lacking, deadline)
    if reason:
        raise FleetError(
            f"{name} does not serve: {reason}.", "Mend that and run again; gpu_proof_timeout sets the wait."
        )


def prove(
    api: Api,
    name: str,
    node_class: NodeClass,
    resources: dict[str, int],
    image: str,
    deadline: float,
    runtime_class: str | None = None,
) -> str:
    """Return the evidence, or raise."""
    node = api.call("GET", f"/api/v1/nodes/{name}")
    uid, request = node["metadata"]["uid"], node_class.proof_request or _one_of(api, name, resources)
    for leftover in api.items(_PODS, labelSelector=f"{_LABEL}={uid}"):
        api.delete(f"{_PODS}/{leftover['metadata']['name']}", gracePeriodSeconds=0)
    full = node_class.shares_vary and _every_card_is_used(api, node, node_class)
    for resource in filter(resources.__contains__, request):
        evidence = _from_running(api, name, resource, 0 if full else resources[resource] - request[resource], deadline)
        if evidence:
            return evidence

    objects.apply(api, [_PRIORITY])
    manifest = _pod(name, uid, node_class, request, image, runtime_class)
    if node_class.own_scheduler:
        _await_webhook(api, manifest, node_class.own_scheduler.name, deadline)
    patience = min(deadline, time.monotonic() + _TURNED_AWAY_SECONDS)
    while True:
        if node_class.volcano_mode:
            # A Volcano that has just started knows no node's cards until that Node next changes.
            patch_node(api, name, lambda node: marks.touch_patch())
        pod, log = _run(api, manifest, deadline)
        # kubelet turns a pod away while a restarted plugin has yet to register, though the Node shows the old count.
        if dig(pod, "status", "reason") != "UnexpectedAdmissionError" or time.monotonic() > patience:
            break
        time.sleep(5)
    seen = [" ".join(line.split()) for line in log.splitlines() if re.match(node_class.proof.card, line)]
    if dig(pod, "status", "phase") != "Succeeded" or len(seen) != 1:
        outcome = (
            f"saw {len(seen)} cards" if dig(pod, "status", "phase") == "Succeeded" else f"failed ({nodes.trouble(pod)})"
        )
        raise FleetError(
            f"On {name}, a pod that asked for one GPU {outcome}. {log.strip()[-500:]}".rstrip(),
            "The node stays closed to new workloads. Mend that and run again.",
        )
    return f"a pod that asked for a GPU saw {seen[0]}"


def _one_of(api: Api, name: str, resources: dict[str, int]) -> dict[str, int]:
    """Prefer a resource that has room."""
    pods = drain.pods_on(api, name)
    free = [each for each, count in resources.items() if sum(nodes.requested(pod, each) for pod in pods) < count]
    return {[*free, *resources][0]: 1}


def _every_card_is_used(api: Api, node: Data, node_class: NodeClass) -> bool:
    """Any one pod may have a card to itself, whatever the Node's counts say."""
    if not (ledger := node_class.ledger) or not (cards := len(ledger.sizes(node))):
        return False
    pods = drain.pods_on(api, node["metadata"]["name"])
    return {card for pod in pods for card in ledger.shares(pod, node)} >= set(range(cards))


def _await_webhook(api: Api, manifest: Data, scheduler: str, deadline: float) -> None:
    """While it does not answer, the API server admits pods as they are, and they never run."""

    def missed() -> str:
        chosen = api.call("POST", _PODS, manifest, dryRun="All")["spec"]["schedulerName"]
        return "" if chosen == scheduler else str(chosen)

    if chosen := wait(missed, deadline):
        raise FleetError(
            f"A pod that asks for a GPU goes to {chosen}, as the webhook of {scheduler} does not take it.",
            "The API server must reach that scheduler's Service. See its log, and kube-apiserver's.",
        )


def _from_running(api: Api, name: str, resource: str, spare: int, deadline: float) -> str:
    """Return the evidence, or nothing once other pods hold no more than `spare`, which leaves room for ours."""
    running: list[str] = []

    def lacking() -> str:
        holders = [pod for pod in drain.pods_on(api, name) if nodes.requested(pod, resource)]
        if sum(nodes.requested(pod, resource) for pod in holders) <= spare:
            return ""
        running[:] = [nodes.title(pod) for pod in holders if _is_running(pod)]
        return "" if running else ", ".join(f"{nodes.title(pod)} ({nodes.trouble(pod)})" for pod in holders)

    stuck = wait(lacking, deadline)
    if stuck:
        raise FleetError(
            f"Every GPU of {name} is taken, but by no pod that runs: {stuck}.",
            "Nothing was evicted, and the node stays closed to new workloads. Free a GPU and run again.",
        )
    if not running:
        return ""
    return f"every GPU is in use, so the proof is what runs on them ({', '.join(running)}); nothing was evicted"


def _is_running(pod: Data) -> bool:
    states = [container["state"] for container in dig(pod, "status", "containerStatuses", default=[])]
    return any("running" in state for state in states) and not any("waiting" in state for state in states)


def _pod(name: str, uid: str, node_class: NodeClass, request: Data, image: str, runtime_class: str | None) -> Data:
    on_node = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [name]}]}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"generateName": "gpufleet-proof-", "labels": {_LABEL: uid}},
        "spec": {
            "runtimeClassName": runtime_class,
            "schedulerName": node_class.scheduler,
            "affinity": {
                "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [on_node]}}
            },
            "tolerations": [{"operator": "Exists"}],
            "priorityClassName": "gpufleet-proof",
            "restartPolicy": "Never",
            "automountServiceAccountToken": False,
            "containers": [
                {
                    "name": "proof",
                    "image": image,
                    "command": list(node_class.proof.command),
                    "env": [{"name": "NVIDIA_DRIVER_CAPABILITIES", "value": "utility"}],
                    "resources": {"limits": request},
                    "securityContext": UNPRIVILEGED,
                }
            ],
        },
    }


def _run(api: Api, manifest: Data, deadline: float) -> tuple[Data, str]:
    """Run a pod to its end or to the deadline, and return it with its log."""
    pod = api.call("POST", _PODS, manifest)
    path = f"{_PODS}/{pod['metadata']['name']}"

    def unfinished() -> str:
        pod.update(api.call("GET", path))
        return "" if nodes.is_finished(pod) else "running"

    try:
        if wait(unfinished, deadline) or not dig(pod, "status", "containerStatuses") or dig(pod, "status", "reason"):
            return pod, ""
        try:
            return pod, api.text("GET", f"{path}/log")
        except ApiError as error:
            raise FleetError(
                f"The proof pod ran, but its log can't be read from {pod['status'].get('hostIP')}: {error}",
                "The API server must reach port 10250 there. Check the firewall and gpu_kubeadm_node_address.",
            ) from None
    finally:
        api.delete(path)
