"""Tells which template a DaemonSet's pod was made from."""

from collections.abc import Callable

from ..classes.base import NAMESPACE
from ..values import Data, dig

Fetch = Callable[[str], Data | None]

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
