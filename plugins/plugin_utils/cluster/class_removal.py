"""Finds and deletes what we deployed for a class."""

from collections.abc import Callable
from functools import partial

from ..classes import admission, alerts
from ..classes.base import Leftovers, NodeClass
from ..classes.workloads import deployed_for, name_of, plugin_labels, token_secret
from ..kube import manifests, marks, snapshot
from ..kube.manifests import NAMESPACE
from ..kube.marks import PLUGIN_LABEL
from ..model.errors import FleetError
from ..model.values import Data, dig
from . import objects, plugins, reading, schedulers
from .api import Api


def _refuse_while_needed(api: Api, node_class: NodeClass) -> None:
    resource = node_class.extender and node_class.extender.resource
    for name, node in reading.list_nodes(api).items():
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
    for name, node in reading.list_nodes(api).items() if leftovers.everywhere else ():
        keys = [key for key in dig(node, "metadata", "annotations", default={}) if key.startswith(leftovers.everywhere)]
        if keys:
            plugins.clear(api, name, Leftovers(annotations=tuple(keys)))


def remove(api: Api, node_class: NodeClass, uninstall: Callable[[str], None]) -> None:
    """Each DaemonSet goes after what belongs to it, since it is by these that a later run finds the rest."""
    _refuse_while_needed(api, node_class)
    found = deployed_for(node_class, list(api.items("/apis/apps/v1/daemonsets")))
    schedulers.stop_own_scheduler(api, node_class)
    _clear(api, node_class)
    releases = {dig(each, "metadata", "annotations", "meta.helm.sh/release-name") for each in found}
    for release in filter(None, releases):
        uninstall(release)
    for daemon_set in found:
        remove_workload(api, daemon_set)


def remove_workload(api: Api, daemon_set: Data) -> None:
    """Delete a DaemonSet of ours, after the objects that have its name or its account's."""
    name, account = daemon_set["metadata"]["name"], daemon_set["spec"]["template"]["spec"].get("serviceAccountName")
    doomed = [manifests.resource("v1", kind, name, NAMESPACE) for kind in ("Service", "ConfigMap")]
    doomed += [manifests.resource(alerts.API, kind, name, NAMESPACE) for kind in alerts.KINDS]
    if str(account).startswith("gpufleet-"):
        doomed += [token_secret(account), *manifests.access(account, NAMESPACE, {})]
    for each in doomed:
        api.delete(objects.path_of(each))
    api.delete(manifests.daemon_set_path(daemon_set), propagationPolicy="Background")
