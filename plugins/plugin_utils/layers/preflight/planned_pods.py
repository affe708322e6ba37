"""Names the pods that a host's plan will have the cluster create."""

from collections.abc import Iterator

from ... import classes
from ...classes import workloads
from ...kube.manifests import NAMESPACE
from ...kube.snapshot import Snapshot
from ...model.plan import HostPlan
from ...model.values import Data
from ..common.host import Host


def owners(host: Host, plan: HostPlan, snapshot: Snapshot) -> Iterator[Data]:
    """Yield each as an object that has its template. A chart's are known only once it is rendered."""
    plugin, verify, settings = plan["device_plugin"], plan["verify"], host.taking(plan["in_force"]).settings
    proves, node_class = "prove" in verify["steps"], classes.named(settings["gpu_class"])
    if plugin["steps"] or (proves and plan["node_class"]["steps"]):
        ours = {each["metadata"]["name"]: each for each in plugin.get("objects", []) if each["kind"] == "DaemonSet"}
        yield from ours.values()
        kept = [] if plugin.get("charts") else [name for name in verify.get("daemon_sets", []) if name not in ours]
        yield from filter(None, (snapshot.daemon_set(NAMESPACE, name) for name in kept))
    if proves and node_class:
        request = node_class.proof.request(settings) or dict.fromkeys(list(verify["resources"])[:1], 1)
        in_container, in_pod = node_class.serving.asking(request)
        spec = {**in_pod, **workloads.proof_pod({"image": settings["gpu_proof_image"], **in_container}, snapshot.fetch)}
        yield {"metadata": {"name": "the proof"}, "spec": {"template": {"spec": spec}}}
