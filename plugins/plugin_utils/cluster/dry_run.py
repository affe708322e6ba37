"""Asks the API server whether it would admit the pods that a run needs, before any node is taken out of service."""

from collections.abc import Iterable, Iterator

from ..classes import workloads
from ..kube.manifests import NAMESPACE
from ..kube.snapshot import Snapshot
from ..model.errors import FleetError
from ..model.values import Data, digest
from .api import ApiError

_REMEDY = (
    "Exempt gpufleet's pods from that policy or quota. Device plugins mount the host's folders, which needs the Pod "
    "Security level privileged, and a quota on limits needs a LimitRange that gives them defaults."
)
# Answers that tell nothing of the pod.
_NO_VERDICT = (
    "does not support dry run",  # a webhook with side effects
    # In a new cluster or namespace, kube-controller-manager has yet to do its part.
    "error looking up service account",
    "status unknown for quota",
)


def _submittable(template: Data, namespace: str, snapshot: Snapshot) -> Data:
    """Leave out what the pod names and the run has yet to create."""
    homes = {
        "serviceAccountName": f"/api/v1/namespaces/{namespace}/serviceaccounts",
        "runtimeClassName": f"/apis/{workloads.runtime_class(snapshot.version)['apiVersion']}/runtimeclasses",
        "priorityClassName": "/apis/scheduling.k8s.io/v1/priorityclasses",
    }
    spec = {key: value for key, value in template["spec"].items() if key != "serviceAccount"}  # an alias
    for key, home in homes.items():
        if spec.get(key) and not snapshot.fetch(f"{home}/{spec[key]}"):
            del spec[key]
    notes = {key: (template.get("metadata") or {}).get(key) for key in ("labels", "annotations")}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "gpufleet-", **notes}, "spec": spec}


def refusals(snapshot: Snapshot, owners: Iterable[Data]) -> Iterator[str]:
    """`owners` are objects with a pod's template. Each template is asked about once, however many nodes share it."""
    for owner in {digest(each["spec"]["template"]): each for each in owners}.values():
        namespace = owner["metadata"].get("namespace") or NAMESPACE
        if namespace != NAMESPACE and not snapshot.fetch(f"/api/v1/namespaces/{namespace}"):
            continue  # its chart creates it
        pod = _submittable(owner["spec"]["template"], namespace, snapshot)
        try:
            snapshot.dry_run(f"/api/v1/namespaces/{namespace}/pods", pod)
        except ApiError as error:
            if not error.lacks_rights and not any(words in str(error) for words in _NO_VERDICT):
                found = f"The cluster would not admit the pod of {owner['metadata']['name']}: {error}"
                yield str(FleetError(found, _REMEDY))
