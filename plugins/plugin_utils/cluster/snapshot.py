"""One reading of the cluster, for the planners. Its requests do not grow with the nodes, paging aside."""

import base64
import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import yaml

from ..classes.base import NAMESPACE
from ..classes.workloads import PLUGIN_LABEL
from ..config.manifests import ADMISSION_GROUP, MUTATING
from ..values import Data, dig, numbers
from . import identity, obstacles
from .api import Api

KUBEADM_CONFIG = f"/api/v1/namespaces/{NAMESPACE}/configmaps/kubeadm-config"


@dataclass(frozen=True)
class Snapshot:
    version: str
    ca_hashes: list[str]
    endpoint: tuple[str, int] | None  # where nodes reach the API server
    nodes: dict[str, Data] = field(default_factory=dict)
    daemon_sets: list[Data] = field(default_factory=list)
    plugin_pods: dict[str, list[Data]] = field(default_factory=dict)  # by node
    cluster_config: Data = field(default_factory=dict)
    kubelet_config: Data = field(default_factory=dict)
    proxy_server: str = ""  # the host at which kube-proxy looks for the API server
    # Reads what only some classes need, by its path, once for the whole run.
    fetch: Callable[[str], Data | None] = field(default=lambda path: None)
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


def policy_api(fetch: Callable[[str], Data | None], kind: str) -> str:
    """Return the apiVersion under which a kind of admission policy is served; nothing if it is not."""
    for version in ("v1", "v1beta1") if kind == MUTATING else ("v1",):
        served = dig(fetch(f"/apis/{ADMISSION_GROUP}/{version}"), "resources", default=[])
        if any(each["kind"] == kind for each in served):
            return f"{ADMISSION_GROUP}/{version}"
    return ""


def _entry(api: Api, namespace: str, name: str, key: str) -> str:
    return str(dig(api.get(f"/api/v1/namespaces/{namespace}/configmaps/{name}"), "data", key, default=""))


def cluster_configuration(kubeadm_config: Data | None) -> str:
    return str(dig(kubeadm_config, "data", "ClusterConfiguration", default=""))


def discovery(api: Api) -> tuple[tuple[str, int] | None, list[str]]:
    """Return the API server's address as nodes know it, and the hashes of the cluster's CA."""
    clusters = dig(yaml.safe_load(_entry(api, "kube-public", "cluster-info", "kubeconfig")), "clusters")
    if not clusters:
        return None, identity.ca_hashes(_entry(api, NAMESPACE, "kube-root-ca.crt", "ca.crt"))
    cluster = clusters[0]["cluster"]
    server = urlsplit(cluster["server"])
    pem = base64.b64decode(cluster["certificate-authority-data"]).decode()
    return (server.hostname or "", server.port or 443), identity.ca_hashes(pem)


def list_nodes(api: Api) -> dict[str, Data]:
    return {node["metadata"]["name"]: node for node in api.items("/api/v1/nodes")}


def server_version(api: Api) -> str:
    if not isinstance(version := dig(api.get("/version"), "gitVersion"), str):
        raise api.no_api_server()
    return re.split("[-+]", version.removeprefix("v"))[0]


def take(api: Api) -> Snapshot:
    """The connection must stay open while the snapshot is used."""
    version = server_version(api)
    endpoint, ca_hashes = discovery(api)
    pods = defaultdict(list)
    for pod in api.items(f"/api/v1/namespaces/{NAMESPACE}/pods", labelSelector=PLUGIN_LABEL):
        pods[pod["spec"].get("nodeName", "")].append(pod)
    fetch = functools.cache(api.get)
    proxy = dig(yaml.safe_load(_entry(api, NAMESPACE, "kube-proxy", "kubeconfig.conf")), "clusters")
    kubelet_config = "kubelet-config" + (f"-1.{numbers(version)[1]}" if numbers(version) < (1, 24) else "")
    return Snapshot(
        version=version,
        ca_hashes=ca_hashes,
        endpoint=endpoint,
        nodes=list_nodes(api),
        # The items of a list come without their kind.
        daemon_sets=[
            {"apiVersion": "apps/v1", "kind": "DaemonSet", **d} for d in api.items("/apis/apps/v1/daemonsets")
        ],
        plugin_pods=dict(pods),
        cluster_config=yaml.safe_load(cluster_configuration(fetch(KUBEADM_CONFIG))) or {},
        kubelet_config=yaml.safe_load(_entry(api, NAMESPACE, kubelet_config, "kubelet")) or {},
        proxy_server=(urlsplit(proxy[0]["cluster"]["server"]).hostname or "") if proxy else "",
        fetch=fetch,
        listing=api.items,
        dry_run=functools.partial(api.call, "POST", dryRun="All"),
    )
