"""Applies objects that nodes share, under a Lease so that two runs don't interleave."""

import contextlib
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import datetime, timezone

from ..kube.leases import LEASES
from ..kube.manifests import NAMESPACE, path_of
from ..model.errors import FleetError
from ..model.values import Data, contains
from .api import Api, ApiError, wait

_LEASE_SECONDS = 60
_RENEW_SECONDS = 15


def now() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


@contextlib.contextmanager
def lease(api: Api, name: str = "gpufleet", patience: int = 3 * _LEASE_SECONDS) -> Iterator[None]:
    """Hold a Lease, and renew it. One that a dead run left is taken after it has not changed for its duration."""
    holder, path = f"gpufleet-{uuid.uuid4()}", f"{LEASES}/{name}"
    first_seen: dict[str, float] = {}
    held: Data = {}

    def acquire() -> str:
        spec = {"holderIdentity": holder, "leaseDurationSeconds": _LEASE_SECONDS, "renewTime": now()}
        current = api.get(path)
        try:
            if current is None:
                held.update(api.call("POST", LEASES, {"metadata": {"name": name}, "spec": spec}))
                return ""
            # Timed on our own clock, since the holder's may be wrong.
            since = first_seen.setdefault(current["metadata"]["resourceVersion"], time.monotonic())
            if time.monotonic() - since > current["spec"].get("leaseDurationSeconds", 0):
                held.update(api.call("PUT", path, {**current, "spec": spec}))
                return ""
        except ApiError as error:
            if error.status != 409:
                raise
        return f"another run holds the Lease {NAMESPACE}/{name}"

    def renew() -> None:
        while not done.wait(_RENEW_SECONDS):
            with contextlib.suppress(ApiError):
                held.update(api.call("PUT", path, {**held, "spec": {**held["spec"], "renewTime": now()}}))

    blocked = wait(acquire, time.monotonic() + patience)
    if blocked:
        raise FleetError(f"Shared objects can't be changed: {blocked}.", "Run again later.")
    done, renewer = threading.Event(), threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()
        # It may have been taken over, and one that stays behind expires.
        with contextlib.suppress(ApiError):
            api.delete(path, preconditions={"resourceVersion": held["metadata"]["resourceVersion"]})


def _put(api: Api, wanted: Data) -> None:
    path = path_of(wanted)
    try:
        api.call("PATCH", path, wanted, "application/apply-patch+yaml", fieldManager="gpufleet", force="true")
    except ApiError as error:
        if error.status != 415:  # as Kubernetes 1.15 answers, which has no server-side apply
            raise
        if api.get(path):
            api.call("PATCH", path, wanted, "application/merge-patch+json")
        else:
            api.call("POST", path.rpartition("/")[0], wanted)


def edit_config_map(api: Api, path: str, key: str, edit: Callable[[str], str], annotations: Data | None = None) -> bool:
    """Change one entry of a ConfigMap that is not ours, unless somebody else changes it meanwhile."""
    with lease(api):
        live = api.call("GET", path)
        text = edit(live["data"][key])
        if text == live["data"][key]:
            return False
        metadata = {"resourceVersion": live["metadata"]["resourceVersion"], "annotations": annotations or {}}
        patch = {"metadata": metadata, "data": {key: text}}
        api.call("PATCH", path, patch, "application/merge-patch+json")
    return True


def apply(api: Api, objects: list[Data]) -> list[str]:
    """Make the cluster hold these objects, and name those that changed. Fields that others own are kept."""

    def differing() -> list[Data]:
        return [wanted for wanted in objects if not contains(api.get(path_of(wanted)), wanted)]

    if not differing():
        return []
    changed = []
    with lease(api):
        for wanted in differing():
            _put(api, wanted)
            changed.append(f"{wanted['kind']}/{wanted['metadata']['name']}")
    return changed


def restore(api: Api, objects: list[Data]) -> None:
    """Apply them even where the cluster has all that they say, which takes away what we have added since."""
    with lease(api) if objects else contextlib.nullcontext():
        for each in objects:
            _put(api, each)


def remove(api: Api, objects: list[Data]) -> list[str]:
    """Delete those of these objects that are there, and name them."""
    present = [each for each in objects if api.get(path_of(each))]
    for each in present:
        api.delete(path_of(each))
    return [f"{each['kind']}/{each['metadata']['name']}" for each in present]
