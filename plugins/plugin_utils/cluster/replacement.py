"""Clears a Node of the machine that had its name, before another joins under it."""

from .. import classes
from ..classes.base import Leftovers
from ..kube import marks, nodes
from . import drain, plugins
from .api import Api
from .patching import patch_node


def clear_node(api: Api, name: str, closes: bool) -> bool:
    """Its labels, taints and cordon stay. `closes` keeps new pods off until the proof.

    A kubelet starts every pod that is bound to its Node, whatever the taints, and the old one can't confirm that they
    have stopped. So they are deleted at once.
    """
    if closes:
        patch_node(api, name, marks.taint_patch)
    patch_node(api, name, marks.park_patch)
    for pod in drain.pods_on(api, name):
        api.delete(nodes.pod_path(pod), gracePeriodSeconds=0)
    counts = tuple(each for each in nodes.resource_names(api.get(f"/api/v1/nodes/{name}")) if "/" in each)
    left = [each.leftovers for each in classes.ALL.values()]
    labels = tuple(key for each in left for key in each.labels)
    annotations = (marks.CARDS, marks.ISOLATED, *(key for each in left for key in each.annotations))
    plugins.clear(api, name, Leftovers(counts, labels, annotations))
    for serving in {each.serving for each in classes.ALL.values()}:
        plugins.withdraw(api, name, serving)
    return True
