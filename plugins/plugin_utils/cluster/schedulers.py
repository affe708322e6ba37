"""Waits for, reconfigures and stops what places a class's pods: its extender, or its scheduler."""

import time

from ..classes.base import NodeClass, SchedulerConfig
from ..classes.scheduling import fault, workload_of
from ..kube import marks, nodes
from ..kube.manifests import NAMESPACE
from ..model.errors import FleetError
from ..model.values import Data
from . import drain, events, objects
from .api import Api, wait
from .patching import PATIENCE


def _pods(api: Api, workload: Data) -> list[Data]:
    selector = ",".join(map("=".join, workload["spec"]["selector"]["matchLabels"].items()))
    return list(api.items(f"/api/v1/namespaces/{workload['metadata']['namespace']}/pods", labelSelector=selector))


def await_ready(api: Api, node_class: NodeClass, deadline: float) -> None:
    watch = events.Watch(api)

    def lacking() -> str:
        if not (reason := fault(node_class, api.get)):
            return ""
        reason = f"Pods of the {node_class.name} class can't be placed, as {reason}"
        if not (workload := workload_of(node_class, api.get)):
            return reason
        waiting = [pod for pod in _pods(api, workload) if not nodes.is_ready(pod)]
        named = ", ".join(f"{nodes.title(pod)} is not ready ({nodes.trouble(pod)})" for pod in waiting)
        return watch.explain(f"{reason}: {named or 'it has no new pod'}", next(iter(waiting), workload))

    if reason := wait(lacking, deadline):
        raise FleetError(f"{reason.rstrip('.')}.", "Mend that and run again.")


def stop_own_scheduler(api: Api, node_class: NodeClass) -> None:
    """Wait until it has gone, or it would write again what is cleared after it."""
    if not (node_class.scheduler and node_class.scheduler.deployment) or not (
        workload := workload_of(node_class, api.get)
    ):
        return
    path = f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/{node_class.scheduler.deployment}"
    api.call("PATCH", path, {"spec": {"replicas": 0}}, "application/merge-patch+json")
    if left := wait(lambda: drain.not_stopped(_pods(api, workload)), time.monotonic() + PATIENCE):
        raise FleetError(f"{left}.", "See journalctl -u kubelet on its node, and run again.")


def restart_extender(api: Api, node_class: NodeClass) -> None:
    """It keeps the size of a node's cards from when it first saw them."""
    workload = workload_of(node_class, api.get) if node_class.extender else None
    for pod in _pods(api, workload) if workload else []:
        api.delete(nodes.pod_path(pod), gracePeriodSeconds=0)


def reconfigure(api: Api, config: SchedulerConfig) -> bool:
    """Edit a scheduler's config, and restart it if that or an earlier run's edit calls for it."""
    objects.edit_config_map(api, config.config_map, config.key, config.edit, {marks.RESTART_DUE: "true"})
    if not marks.restart_is_due(api.get(config.config_map)):
        return False
    template, metadata = marks.touch_patch(), config.deployment["metadata"]
    # The only node on which it can run may be waiting for its proof, which needs this scheduler.
    tolerations = config.deployment["spec"]["template"]["spec"].get("tolerations", [])
    if not any(each.get("key") == marks.UNPROVEN["key"] for each in tolerations):
        template["spec"] = {"tolerations": [*tolerations, {"key": marks.UNPROVEN["key"], "operator": "Exists"}]}
    path = f"/apis/apps/v1/namespaces/{metadata['namespace']}/deployments/{metadata['name']}"
    api.call("PATCH", path, {"spec": {"template": template}}, "application/merge-patch+json")
    done = {"metadata": {"annotations": {marks.RESTART_DUE: None}}}
    api.call("PATCH", config.config_map, done, "application/merge-patch+json")
    return True
