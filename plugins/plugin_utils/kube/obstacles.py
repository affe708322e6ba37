"""What would stop a drain, or what a drain would destroy. Preflight asks this, and so does each node's turn."""

from collections.abc import Callable

from ..model.errors import FleetError
from ..model.values import Data, dig, numbers
from . import marks, nodes


def stays(pod: Data) -> bool:
    return nodes.owner(pod).get("kind") in ("DaemonSet", "Node")


def movable(pods: list[Data]) -> list[Data]:
    return [pod for pod in pods if not nodes.is_finished(pod) and not stays(pod)]


def ends_by_itself(pod: Data) -> bool:
    return bool(pod["spec"].get("restartPolicy", "Always") != "Always")


def policy_api(version: str) -> str:
    return "policy/v1" if numbers(version) >= (1, 22) else "policy/v1beta1"


def _local_data(pod: Data) -> list[str]:
    """Name the volumes that are deleted with the pod. One in memory is lost at any reboot, and is mostly /dev/shm."""
    return [
        volume["name"]
        for volume in pod["spec"].get("volumes", [])
        if "ephemeral" in volume
        or ("emptyDir" in volume and not dig(volume, "emptyDir", "medium", default="").startswith(("Memory", "Huge")))
    ]


def _covers(budget: Data, pod: Data, api: str) -> bool:
    selector, labels = dig(budget, "spec", "selector"), dig(pod, "metadata", "labels", default={})
    if selector is None or budget["metadata"]["namespace"] != pod["metadata"]["namespace"]:
        return False
    if not any(selector.values()):
        return api == "policy/v1"  # before that, an empty selector chose no pod
    wanted, rules = selector.get("matchLabels", {}), selector.get("matchExpressions", [])
    return wanted.items() <= labels.items() and all(nodes.holds(rule, labels) for rule in rules)


def _never_allows(budget: Data) -> bool:
    status = budget.get("status", {})
    current = status.get("observedGeneration") == budget["metadata"].get("generation")
    return bool(current and 0 < status.get("expectedPods", 0) <= status.get("desiredHealthy", 0))


def _of_budgets(pod: Data, budgets: list[Data], api: str, settled: bool) -> FleetError | None:
    own = [budget for budget in budgets if _covers(budget, pod, api)]
    names = " and ".join(budget["metadata"]["name"] for budget in own)
    if len(own) > 1:
        return FleetError(
            f"{nodes.title(pod)} is under several PodDisruptionBudgets, {names}, and Kubernetes evicts no such pod.",
            "Change their selectors so that only one has it.",
        )
    if own and settled and nodes.is_ready(pod) and _never_allows(own[0]):
        return FleetError(
            f"The PodDisruptionBudget {names} needs every one of its pods, so it can never let {nodes.title(pod)} go.",
            "Add a replica, loosen the budget, or move that pod yourself.",
        )
    return None


def find(
    pods: list[Data], budgets: Callable[[], list[Data]], api: str, deletes_data: bool, settled: bool
) -> list[FleetError]:
    """Judge the pods that are to be evicted.

    `settled` says that no drain has just run, after which a budget may briefly count too few pods.
    """
    pods = [
        pod
        for pod in pods
        if not dig(pod, "metadata", "deletionTimestamp") and not dig(pod, "metadata", "labels", marks.PROOF_LABEL)
    ]
    errors = []
    if bare := [nodes.title(pod) for pod in pods if not nodes.owner(pod)]:
        found = f"A drain would lose {', '.join(bare)}, which nothing would recreate."
        errors.append(FleetError(found, "Let those pods finish, as gpu_wait_for_jobs=true does, or delete them."))
    data = [f"{nodes.title(pod)} ({', '.join(names)})" for pod in pods if (names := _local_data(pod))]
    if data and not deletes_data:
        errors.append(
            FleetError(
                f"A drain would delete the emptyDir or ephemeral volumes of {', '.join(data)}.",
                "Save what is in them, or let those pods finish, as gpu_wait_for_jobs=true does. If it may be lost, "
                "set gpu_delete_emptydir_data=true.",
            )
        )
    guarded = [pod for pod in pods if dig(pod, "status", "phase") != "Pending"]  # no budget holds one that is
    known = budgets() if guarded else []
    return errors + [error for pod in guarded if (error := _of_budgets(pod, known, api, settled))]


def remaining(node: Data, pods: list[Data]) -> list[Data]:
    """Return those that a drain has yet to move. A dead kubelet never confirms that one has stopped."""
    alive = nodes.is_ready(node)
    return [pod for pod in pods if not stays(pod) and (alive or not dig(pod, "metadata", "deletionTimestamp"))]
