"""Reads the cluster. The requests do not grow with the nodes, paging aside."""

import base64
import functools
import re
from collections import defaultdict
from urllib.parse import urlsplit

import yaml

from ..kube import certificates, devices
from ..kube.manifests import NAMESPACE, Fetch
from ..kube.marks import PLUGIN_LABEL
from ..kube.snapshot import KUBEADM_CONFIG, Snapshot, cluster_configuration
from ..model.values import Data, dig, numbers
from .api import Api, ApiError


def _entry(api: Api, namespace: str, name: str, key: str) -> str:
    return str(dig(api.get(f"/api/v1/namespaces/{namespace}/configmaps/{name}"), "data", key, default=""))


def discovery(api: Api) -> tuple[tuple[str, int] | None, list[str]]:
    """Return the API server's address as nodes know it, and the hashes of the cluster's CA."""
    clusters = dig(yaml.safe_load(_entry(api, "kube-public", "cluster-info", "kubeconfig")), "clusters")
    if not clusters:
        return None, certificates.ca_hashes(_entry(api, NAMESPACE, "kube-root-ca.crt", "ca.crt"))
    cluster = clusters[0]["cluster"]
    server = urlsplit(cluster["server"])
    pem = base64.b64decode(cluster["certificate-authority-data"]).decode()
    return (server.hostname or "", server.port or 443), certificates.ca_hashes(pem)


def list_nodes(api: Api) -> dict[str, Data]:
    return {node["metadata"]["name"]: node for node in api.items("/api/v1/nodes")}


def server_version(api: Api) -> str:
    if not isinstance(version := dig(api.get("/version"), "gitVersion"), str):
        raise api.no_api_server()
    return re.split("[-+]", version.removeprefix("v"))[0]


def kubelet_config(api: Api, version: str) -> Data:
    name = "kubelet-config" + (f"-1.{numbers(version)[1]}" if numbers(version) < (1, 24) else "")
    return yaml.safe_load(_entry(api, NAMESPACE, name, "kubelet")) or {}


def once(api: Api) -> Fetch:
    """Return a reader that asks for nothing twice. Nodes' slices and pods' claims come from one list each."""
    single = functools.cache(api.get)

    @functools.cache
    def answers(listing: str) -> dict[str, Data]:
        try:
            return devices.by_path(listing, api.items(listing))
        except ApiError as error:
            if error.status != 404:  # before Kubernetes 1.34
                raise
            return {}

    return lambda path: answers(listing).get(path) if (listing := devices.listing_with(path)) else single(path)


def snapshot(api: Api) -> Snapshot:
    """The connection must stay open while the snapshot is used."""
    version = server_version(api)
    endpoint, ca_hashes = discovery(api)
    pods = defaultdict(list)
    for pod in api.items(f"/api/v1/namespaces/{NAMESPACE}/pods", labelSelector=PLUGIN_LABEL):
        pods[pod["spec"].get("nodeName", "")].append(pod)
    fetch = once(api)
    proxy = dig(yaml.safe_load(_entry(api, NAMESPACE, "kube-proxy", "kubeconfig.conf")), "clusters")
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
        kubelet_config=kubelet_config(api, version),
        proxy_server=(urlsplit(proxy[0]["cluster"]["server"]).hostname or "") if proxy else "",
        fetch=fetch,
        listing=api.items,
        dry_run=functools.partial(api.call, "POST", dryRun="All"),
    )
