"""Tells which template a DaemonSet's pod was made from."""

from ..model.values import Data, dig
from .manifests import NAMESPACE, Fetch

GENERATION = "deprecated.daemonset.template.generation"


def _is_of_this_generation(pod: Data, daemon_set: Data) -> bool:
    current = dig(daemon_set, "metadata", "annotations", GENERATION)
    return bool(dig(pod, "metadata", "labels", "pod-template-generation") == current)


def template_of(pod: Data, daemon_set: Data, fetch: Fetch) -> Data | None:
    """An earlier one is in a ControllerRevision, which Kubernetes keeps for as long as a pod has it."""
    if _is_of_this_generation(pod, daemon_set):
        return dict(dig(daemon_set, "spec", "template", default={}))
    if not daemon_set or not (mark := dig(pod, "metadata", "labels", "controller-revision-hash")):
        return None
    revision = fetch(
        f"/apis/apps/v1/namespaces/{NAMESPACE}/controllerrevisions/{daemon_set['metadata']['name']}-{mark}"
    )
    template = dig(revision, "data", "spec", "template")
    return template and {key: value for key, value in template.items() if key != "$patch"}


def is_stale(pod: Data, daemon_set: Data, fetch: Fetch) -> bool:
    """A template that was changed and put back has a new generation, and its old pods are right all the same."""
    return template_of(pod, daemon_set, fetch) != dig(daemon_set, "spec", "template", default={})


def as_manifest(live: Data) -> Data:
    """Leave out what the API server keeps for itself, so that the object can be applied again."""
    metadata = {key: live["metadata"][key] for key in ("name", "namespace", "labels") if key in live["metadata"]}
    notes = live["metadata"].get("annotations", {})
    metadata["annotations"] = {key: value for key, value in notes.items() if key != GENERATION}
    return {**{key: value for key, value in live.items() if key != "status"}, "metadata": metadata}
