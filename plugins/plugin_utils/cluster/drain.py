"""Gets a node's pods to leave."""

import time
from collections.abc import Callable, Iterable

from ..kube import nodes, obstacles
from ..model.errors import FleetError
from ..model.values import Data, dig
from . import reading
from .api import Api, ApiError, wait
from .patching import PATIENCE


def pods_on(api: Api, name: str) -> list[Data]:
    return [
        pod for pod in api.items("/api/v1/pods", fieldSelector=f"spec.nodeName={name}") if not nodes.is_finished(pod)
    ]


def not_stopped(pods: Iterable[Data]) -> str:
    titles = ", ".join(map(nodes.title, pods))
    return titles and f"{titles} does not stop"


def await_gone(api: Api, name: str, doomed: Callable[[Data], bool]) -> None:
    """Wait for pods that have been told to stop."""
    if left := wait(lambda: not_stopped(filter(doomed, pods_on(api, name))), time.monotonic() + PATIENCE):
        raise FleetError(f"On {name}, {left}.", "See journalctl -u kubelet on the host.")


def await_jobs(api: Api, name: str, timeout: int) -> None:
    """Wait for the pods that can come to an end by themselves."""

    def running() -> str:
        jobs = ", ".join(map(nodes.title, filter(obstacles.ends_by_itself, obstacles.movable(pods_on(api, name)))))
        return jobs and f"{name} still runs {jobs}"

    left = wait(running, time.monotonic() + timeout, pause=5)
    if left:
        raise FleetError(
            f"After {timeout} s, {left}. Nothing was evicted.",
            "Raise gpu_jobs_timeout, or unset gpu_wait_for_jobs.",
        )


def _ask_to_leave(api: Api, policy: str, pod: Data) -> str:
    """Return why the pod is still there. A refusal that may pass keeps no other pod from being asked."""
    metadata = {key: pod["metadata"][key] for key in ("name", "namespace")}
    # A StatefulSet's next pod has the same name, and may be on another node.
    options = {"preconditions": {"uid": pod["metadata"]["uid"]}}
    eviction = {"apiVersion": policy, "kind": "Eviction", "metadata": metadata, "deleteOptions": options}
    try:
        if not dig(pod, "metadata", "deletionTimestamp"):
            api.call("POST", f"{nodes.pod_path(pod)}/eviction", eviction)
    except ApiError as error:
        if error.status == 429 and "disruption budget" in str(error):
            return "a PodDisruptionBudget protects it"
        if "NamespaceTerminating" in error.causes:
            return "its namespace is being deleted"
        if error.passing and "more than one PodDisruptionBudget" not in str(error):
            return str(error).partition("\n")[0]
        if error.status not in (404, 409):
            raise FleetError(f"{nodes.title(pod)} can't be evicted: {error}") from None
    return "still stopping"


def evict(api: Api, name: str, timeout: int, deletes_data: bool, until_gone: bool = True) -> None:
    """Evict the node's pods, within their disruption budgets. Static pods and DaemonSets stay."""
    movable, policy = obstacles.movable(pods_on(api, name)), obstacles.policy_api(reading.server_version(api))

    def budgets() -> list[Data]:
        return list(api.items(f"/apis/{policy}/poddisruptionbudgets"))

    if errors := obstacles.find(movable, budgets, policy, deletes_data, settled=False):
        raise FleetError("\n".join([f"{name} was not drained, and no pod was evicted.", *map(str, errors)]))
    # A pod that tolerates the cordon may be replaced on this very node, so later ones don't count.
    uids = {pod["metadata"]["uid"] for pod in movable}

    def ask(pod: Data) -> str:
        return f"{nodes.title(pod)} ({_ask_to_leave(api, policy, pod)})"

    def awaited(pod: Data) -> bool:
        return pod["metadata"]["uid"] in uids and (until_gone or not dig(pod, "metadata", "deletionTimestamp"))

    left = wait(lambda: ", ".join(map(ask, filter(awaited, pods_on(api, name)))), time.monotonic() + timeout)
    if left:
        raise FleetError(
            f"{name} was not drained in {timeout} s: {left}.", "Move those pods, or raise gpu_drain_timeout."
        )
