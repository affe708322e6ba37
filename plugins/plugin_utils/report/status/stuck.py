"""Finds the pods that a class's published images can't start, in a cluster where no policy mends their writes."""

from ... import classes
from ...classes import admission, pod_fields
from ...classes.base import OldImages, main_container
from ...kube import nodes
from ...kube.manifests import MUTATING, NAMESPACE
from ...kube.snapshot import Snapshot
from ...model.values import Data, dig
from .shape import StuckPod


def _drops_fields(snapshot: Snapshot, name: str, old: OldImages) -> bool:
    templates = (dig(snapshot.daemon_set(NAMESPACE, each), "spec", "template") for each in old.workloads)
    published = any(old.is_published(main_container(each).get("image", "")) for each in templates)
    mended = admission.is_deployed(snapshot.fetch, snapshot.policy_api(MUTATING), name, admission.KEEP_SPEC)
    return published and not mended


def entry(pod: Data, snapshot: Snapshot) -> StuckPod | None:
    """Such a pod is never bound, is turned away by kubelet, or can't start with the card that it was given."""
    for name, node_class in classes.ALL.items():
        old = node_class.old_images
        if not old or not nodes.requested(pod, old.resource):
            continue
        if (fields := pod_fields.unknown(pod, old.fields)) and _drops_fields(snapshot, name, old):
            return {"name": nodes.title(pod), "class": name, "fields": fields}
    return None
