"""Builds the pods of a proof, and runs one to its end."""

from collections.abc import Callable

from ..classes.workloads import proof_pod
from ..kube import nodes
from ..kube.manifests import NAMESPACE
from ..kube.marks import PROOF_LABEL
from ..model.errors import FleetError
from ..model.values import Data, dig
from . import events, objects
from .api import Api, ApiError, wait

PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"

# Without it the pod would get the cluster's default priority, and could preempt a user's pod.
_PRIORITY = {
    "apiVersion": "scheduling.k8s.io/v1",
    "kind": "PriorityClass",
    "metadata": {"name": "gpufleet-proof"},
    "value": 0,
    "preemptionPolicy": "Never",
}


def clear(api: Api, node: Data) -> None:
    """Delete those that a killed run left."""
    for leftover in api.items(PODS, labelSelector=f"{PROOF_LABEL}={node['metadata']['uid']}"):
        api.delete(f"{PODS}/{leftover['metadata']['name']}", gracePeriodSeconds=0)


def manifest(api: Api, node: Data, container: Data, **more: object) -> Data:
    """Return a pod that a scheduler can put only on this node, and see to the PriorityClass that it names."""
    objects.apply(api, [_PRIORITY])
    on_node = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node["metadata"]["name"]]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [on_node]}}}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"generateName": "gpufleet-proof-", "labels": {PROOF_LABEL: node["metadata"]["uid"]}},
        "spec": {**more, "affinity": affinity, **proof_pod(container, api.get)},
    }


def as_admitted(api: Api, pod: Data) -> Data:
    """Return the spec that webhooks and policies would give it."""
    return dict(api.call("POST", PODS, pod, dryRun="All")["spec"])


def run(
    api: Api, wanted: Data, deadline: float, watch: Callable[[str], None] = lambda trouble: None
) -> tuple[Data, str]:
    """Run a pod to its end or to the deadline, and return it with its log. `watch` may raise at what it is told."""
    pod = api.call("POST", PODS, wanted)
    path = f"{PODS}/{pod['metadata']['name']}"

    def unfinished() -> str:
        pod.update(api.call("GET", path))
        watch(trouble := nodes.trouble(pod))
        if nodes.is_finished(pod) or events.is_incurable(trouble):
            return ""
        return events.explained(f"the proof's pod {nodes.title(pod)} is {trouble}", events.warnings(api, pod))

    try:
        wait(unfinished, deadline)
        if not nodes.is_finished(pod) or not dig(pod, "status", "containerStatuses") or dig(pod, "status", "reason"):
            return pod, ""
        try:
            return pod, api.text("GET", f"{path}/log")
        except ApiError as error:
            raise FleetError(
                f"The proof pod ran, but its log can't be read from {pod['status'].get('hostIP')}: {error}",
                "The API server must reach port 10250 there. Check the firewall and gpu_kubeadm_node_address.",
            ) from None
    finally:
        api.delete(path)
