"""Reads the state of nodes and pods out of their API objects."""

import re

from ..model.values import Data, dig, numbers


def condition(resource: Data, kind: str) -> Data:
    return next((c for c in dig(resource, "status", "conditions", default=[]) if c["type"] == kind), {})


def is_ready(resource: Data) -> bool:
    return condition(resource, "Ready").get("status") == "True"


def internal_addresses(node: Data) -> list[str]:
    return [a["address"] for a in dig(node, "status", "addresses", default=[]) if a["type"] == "InternalIP"]


def _count(quantity: object) -> int:
    """The API server writes 16000 as 16k, and keeps a user's 16Ki."""
    if str(quantity).isdecimal():
        return int(str(quantity))
    from kubernetes.utils import parse_quantity  # here, as it is slow to import

    return int(parse_quantity(quantity))


def allocatable(node: Data, resource: str) -> int:
    """kubelet zeroes a lost plugin's resource and keeps the key, so only the number tells."""
    return _count(dig(node, "status", "allocatable", resource, default=0))


def resource_names(node: Data | None) -> list[str]:
    return list(dig(node, "status", "allocatable", default={}))


def capacity(node: Data, resource: str) -> int:
    """This also counts the devices that the plugin calls unhealthy."""
    return _count(dig(node, "status", "capacity", resource, default=0))


def is_finished(pod: Data) -> bool:
    return dig(pod, "status", "phase") in ("Succeeded", "Failed")


def title(pod: Data) -> str:
    return f"{pod['metadata']['namespace']}/{pod['metadata']['name']}"


def pod_path(pod: Data) -> str:
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def owner(resource: Data) -> Data:
    return next((o for o in dig(resource, "metadata", "ownerReferences", default=[]) if o.get("controller")), {})


def trouble(pod: Data) -> str:
    """Say why a pod is not running, as closely as its status tells."""
    status = pod.get("status", {})
    states = [c["state"].get("waiting") or c["state"].get("terminated") for c in status.get("containerStatuses", [])]
    for state in (*states, status, condition(pod, "PodScheduled")):
        if state and state.get("reason"):
            return ": ".join(filter(None, (state["reason"], state.get("message"))))
    return str(status.get("phase", "Pending"))


def not_ready(node: Data | None) -> str:
    if node is None:
        return "the node has not registered"
    return (
        "" if is_ready(node) else f"the node is not Ready ({condition(node, 'Ready').get('message', 'no status yet')})"
    )


def pod_of(daemon_set: str, pods: list[Data]) -> Data | None:
    owners = {o["name"]: pod for pod in pods for o in dig(pod, "metadata", "ownerReferences", default=[])}
    return owners.get(daemon_set)


def shortfall(
    node: Data | None, offered: dict[str, int], resources: dict[str, int], daemon_sets: list[str], pods: list[Data]
) -> str:
    """Name the first thing that keeps a GPU node from serving; nothing if it serves."""
    if node is None or not is_ready(node):
        return not_ready(node)
    titles = []
    for name in daemon_sets:
        pod = pod_of(name, pods)
        if pod is None:
            return f"the DaemonSet {name} has no pod on the node"
        if not is_ready(pod) or dig(pod, "metadata", "deletionTimestamp"):
            return f"the device plugin's pod {title(pod)} is not ready ({trouble(pod)})"
        titles.append(title(pod))
    for name, expected in resources.items():
        if offered.get(name, 0) != expected:
            return f"{name} is {offered.get(name, 0)}, not {expected} (see the log of {' and '.join(titles)})"
    return ""


def miscounted(node: Data | None, counts: tuple[str, ...], cards: int) -> str:
    """Some plugins write the number of cards on the Node themselves, and their scheduler places no pod without it."""
    wrong = [name for name in counts if allocatable(node or {}, name) != cards]
    return f"{wrong[0]} is {allocatable(node or {}, wrong[0])}, not {cards}" if wrong else ""


def limit(container: Data, resource: str) -> int:
    return _count(dig(container, "resources", "limits", resource, default=0))


def indexes(pod: Data, annotation: str) -> list[int]:
    """Return the cards that an annotation lists, or -1 if it lists none."""
    listed = dig(pod, "metadata", "annotations", annotation, default="")
    return list(map(int, listed.split(","))) if re.fullmatch(r"\d{1,3}(,\d{1,3})*", listed, re.ASCII) else [-1]


def limited(pod: Data) -> set[str]:
    """Name the resources that any of its containers has a limit on."""
    containers = [*pod["spec"]["containers"], *pod["spec"].get("initContainers", [])]
    return {name for container in containers for name in dig(container, "resources", "limits", default={})}


def requested(pod: Data, resource: str) -> int:
    def amounts(kind: str) -> list[int]:
        return [limit(container, resource) for container in pod["spec"].get(kind, [])]

    return max([sum(amounts("containers")), *amounts("initContainers")])


def selects(pod_spec: Data, labels: dict[str, str]) -> bool:
    """Say whether a pod's node selector and required affinity admit a node with these labels."""
    if any(labels.get(key) != value for key, value in pod_spec.get("nodeSelector", {}).items()):
        return False
    required = dig(pod_spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    return not required or any(
        all(holds(rule, labels) for rule in term.get("matchExpressions", [])) for term in required["nodeSelectorTerms"]
    )


def holds(rule: Data, labels: dict[str, str]) -> bool:
    present, listed = rule["key"] in labels, labels.get(rule["key"]) in rule.get("values", [])
    return {"In": listed, "NotIn": not listed, "DoesNotExist": not present}.get(rule["operator"], present)


def kubelet_version(node: Data | None) -> str:
    return ".".join(map(str, numbers(dig(node, "status", "nodeInfo", "kubeletVersion", default=""))))
