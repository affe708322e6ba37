"""Names the pods that a host's plan will have the cluster create."""

from collections.abc import Iterator

from .. import classes
from ..classes.base import NAMESPACE
from ..cluster import proof_pods
from ..cluster.snapshot import Snapshot
from ..values import Data
from .model import Host


def owners(host: Host, plan: Data, snapshot: Snapshot) -> Iterator[Data]:
    """Yield each as an object that has its template. A chart's are known only once it is rendered."""
    plugin, verify, settings = plan["device_plugin"], plan["verify"], {**host.settings, **plan["in_force"]}
    proves, node_class = "prove" in verify["steps"], classes.ALL.get(settings["class"])
    if plugin["steps"] or (proves and plan["node_class"]["steps"]):
        ours = {each["metadata"]["name"]: each for each in plugin.get("objects", []) if each["kind"] == "DaemonSet"}
        yield from ours.values()
        kept = [] if plugin.get("charts") else [name for name in verify.get("daemon_sets", []) if name not in ours]
        yield from filter(None, (snapshot.daemon_set(NAMESPACE, name) for name in kept))
    if proves and node_class:
        request = node_class.proof.request(settings) or dict.fromkeys(list(verify["resources"])[:1], 1)
        spec = proof_pods.spec({"image": settings["proof_image"], "resources": {"limits": request}}, snapshot.fetch)
        yield {"metadata": {"name": "the proof"}, "spec": {"template": {"spec": spec}}}
