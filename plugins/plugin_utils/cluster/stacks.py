"""Finds and deletes what we deployed for a class."""

from collections.abc import Callable
from functools import partial

from .. import marks
from ..classes import admission
from ..classes.base import NAMESPACE, Leftovers, NodeClass
from ..classes.workloads import PLUGIN_LABEL, name_of, plugin_labels, token_secret
from ..config import manifests
from ..errors import FleetError
from ..values import Data, dig
from . import exclusions, objects, placers, plugins, snapshot
from .api import Api


def daemon_sets(node_class: NodeClass, everything: list[Data]) -> list[Data]:
    """Return its plugins, and then its extender."""
    on_nodes = [
        each
        for each in everything
        if dig(each, "metadata", "labels", PLUGIN_LABEL) is not None
        and dig(each, "spec", "template", "spec", "nodeSelector", marks.CLASS_LABEL) == node_class.name
    ]
    extender = node_class.extender and (NAMESPACE, node_class.extender.name)
    return on_nodes + [d for d in everything if (d["metadata"]["namespace"], d["metadata"]["name"]) == extender]


def _refuse_while_needed(api: Api, node_class: NodeClass) -> None:
    resource = node_class.extender and node_class.extender.resource
    for name, node in snapshot.list_nodes(api).items():
        if marks.class_of(node) == node_class.name or resource in marks.told_extenders(node):
            raise FleetError(f"What the {node_class.name} class runs stays, as {name} still needs it.", "Run again.")


def _clear(api: Api, node_class: NodeClass) -> None:
    leftovers, label = node_class.leftovers, f"{PLUGIN_LABEL}={plugin_labels(name_of(node_class.name))[PLUGIN_LABEL]}"
    config_maps = f"/api/v1/namespaces/{NAMESPACE}/configmaps"
    ours = [f"{config_maps}/{each['metadata']['name']}" for each in api.items(config_maps, labelSelector=label)]
    for path in (*leftovers.objects, *ours):
        api.delete(path)
    if node_class.old_images:
        objects.remove(api, admission.every_object(partial(snapshot.policy_api, api.get), node_class.name))
    for name, node in snapshot.list_nodes(api).items() if leftovers.everywhere else ():
        keys = [key for key in dig(node, "metadata", "annotations", default={}) if key.startswith(leftovers.everywhere)]
        if keys:
            plugins.clear(api, name, Leftovers(annotations=tuple(keys)))


def remove(api: Api, node_class: NodeClass, uninstall: Callable[[str], None]) -> None:
    """Each DaemonSet goes after what belongs to it, since it is by these that a later run finds the rest."""
    _refuse_while_needed(api, node_class)
    found = daemon_sets(node_class, list(api.items("/apis/apps/v1/daemonsets")))
    placers.stop_own_scheduler(api, node_class)
    _clear(api, node_class)
    releases = {dig(each, "metadata", "annotations", "meta.helm.sh/release-name") for each in found}
    for release in filter(None, releases):
        uninstall(release)
    for daemon_set in found:
        name, account = daemon_set["metadata"]["name"], daemon_set["spec"]["template"]["spec"].get("serviceAccountName")
        doomed = [manifests.resource("v1", kind, name, NAMESPACE) for kind in ("Service", "ConfigMap")]
        if str(account).startswith("gpufleet-"):
            doomed += [token_secret(account), *manifests.access(account, NAMESPACE, {})]
        for each in doomed:
            api.delete(objects.path_of(each))
        api.delete(exclusions.path_of(daemon_set), propagationPolicy="Background")
