"""All that a planner may know of the cluster. Nothing here can change it."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..model.values import Data, dig
from . import obstacles
from .manifests import ADMISSION_GROUP, MUTATING, NAMESPACE, Fetch
from .marks import CONTROL_PLANE_LABELS

KUBEADM_CONFIG = f"/api/v1/namespaces/{NAMESPACE}/configmaps/kubeadm-config"


@dataclass(frozen=True)
class Snapshot:
    version: str
    ca_hashes: list[str]
    endpoint: tuple[str, int] | None  # where nodes reach the API server
    nodes: Mapping[str, Data] = field(default_factory=dict)
    daemon_sets: Sequence[Data] = field(default_factory=list)
    plugin_pods: Mapping[str, list[Data]] = field(default_factory=dict)  # by node
    cluster_config: Data = field(default_factory=dict)
    kubelet_config: Data = field(default_factory=dict)
    proxy_server: str = ""  # the host at which kube-proxy looks for the API server
    # Reads what only some classes need, by its path, once for the whole run.
    fetch: Fetch = field(default=lambda path: None)
    # Reads a whole kind, by its path, in pages. Only a run that may drain a node does.
    listing: Callable[[str], Iterable[Data]] = field(default=lambda path: [])
    # Has the API server judge a new object, given its kind's path, and store nothing.
    dry_run: Callable[[str, Data], object] = field(default=lambda path, item: None)

    def daemon_set(self, namespace: str, name: str) -> Data | None:
        wanted = (namespace, name)
        return next(
            (d for d in self.daemon_sets if (d["metadata"]["namespace"], d["metadata"]["name"]) == wanted), None
        )

    def policy_api(self, kind: str) -> str:
        return policy_api(self.fetch, kind)

    @functools.cached_property
    def has_control_planes(self) -> bool:
        return any(dig(node, "metadata", "labels", CONTROL_PLANE_LABELS[0]) == "" for node in self.nodes.values())

    @functools.cached_property
    def _pods(self) -> dict[str, list[Data]]:
        by_node = defaultdict(list)
        for pod in self.listing("/api/v1/pods"):
            by_node[pod["spec"].get("nodeName", "")].append(pod)
        return by_node

    def pods_on(self, name: str) -> list[Data]:
        return self._pods.get(name, [])

    @functools.cached_property
    def budgets(self) -> list[Data]:
        return list(self.listing(f"/apis/{obstacles.policy_api(self.version)}/poddisruptionbudgets"))


def policy_api(fetch: Fetch, kind: str) -> str:
    """Return the apiVersion under which a kind of admission policy is served; nothing if it is not."""
    for version in ("v1", "v1beta1") if kind == MUTATING else ("v1",):
        served = dig(fetch(f"/apis/{ADMISSION_GROUP}/{version}"), "resources", default=[])
        if any(each["kind"] == kind for each in served):
            return f"{ADMISSION_GROUP}/{version}"
    return ""


def cluster_configuration(kubeadm_config: Data | None) -> str:
    return str(dig(kubeadm_config, "data", "ClusterConfiguration", default=""))
