"""Whether the pods that have a node's cards leave room for the proof's."""

from collections import Counter

from .. import classes
from ..classes.base import NodeClass
from ..kube import nodes
from ..model.errors import FleetError
from ..model.values import Data, dig
from . import drain
from .api import Api, wait


def one_of(api: Api, name: str, resources: dict[str, int]) -> dict[str, int]:
    """Prefer a resource that has room."""
    held = [classes.held(pod, api.get) for pod in drain.pods_on(api, name)]
    free = [each for each, count in resources.items() if sum(pod.get(each, 0) for pod in held) < count]
    return {[*free, *resources][0]: 1}


def _has_room(
    api: Api, node: Data, pods: list[Data], node_class: NodeClass, offered: dict[str, int], request: dict[str, int]
) -> bool:
    if node_class.proof.alone:
        return not pods
    if cards := node_class.serving.by_card(node, pods, api.get):
        return not all(card.holders for card in cards)
    for resource in offered.keys() & request.keys():
        if sum(classes.held(pod, api.get).get(resource, 0) for pod in pods) + request[resource] > offered[resource]:
            return False
    if not (ledger := node_class.ledger) or not (sizes := ledger.sizes(node)):
        return True
    used = Counter[int]()
    for pod in pods:
        used.update(ledger.shares(pod, node))
    if node_class.shares_vary:  # any one pod may have a card to itself, whatever the Node's counts say
        return not used.keys() >= set(range(len(sizes)))
    return any(size - used[card] >= request[ledger.resource] for card, size in enumerate(sizes))


def running(pods: list[Data]) -> list[str]:
    def runs(pod: Data) -> bool:
        states = [container["state"] for container in dig(pod, "status", "containerStatuses", default=[])]
        return any("running" in state for state in states) and not any("waiting" in state for state in states)

    return [nodes.title(pod) for pod in pods if runs(pod)]


def in_the_way(
    api: Api, node: Data, node_class: NodeClass, offered: dict[str, int], request: dict[str, int], deadline: float
) -> list[str]:
    """Name the running pods that leave no room for `request`; none once there is room."""
    name, found = node["metadata"]["name"], []

    def stuck() -> str:
        pods = [pod for pod in drain.pods_on(api, name) if any(map(classes.held(pod, api.get).get, request))]
        if _has_room(api, node, pods, node_class, offered, request):
            return ""
        found.extend(running(pods))
        idle = "" if found else ", ".join(f"{nodes.title(pod)} ({nodes.trouble(pod)})" for pod in pods)
        return idle and f"Every GPU of {name} is taken, but by no pod that runs: {idle}"

    if reason := wait(stuck, deadline):
        raise FleetError(
            f"{reason}.",
            "Nothing was evicted, and the node stays closed to new workloads. Free a GPU and run again.",
        )
    return found
