"""Creates the cluster, joins it or upgrades it. A token lives only here and in the module, and is in no result."""

import json
import time

from ansible.utils.display import Display

from ...cluster import proof, reading, tokens
from ...cluster.api import Api, wait
from ...kube import nodes
from ...model.errors import FleetError
from ...model.facts import UserFile
from ...model.plan import Observation
from ...model.roles import KubeadmPlan
from ..common.session import Answer, Session
from ..scheduler_policy import patch
from . import config, local_edits


def init(session: Session, plan: KubeadmPlan) -> Answer:
    token, timeout = tokens.generate(), session.settings["gpu_kubeadm_timeout"]
    text = config.init(session.settings, plan, token)
    return session.module("internal_kubeadm", command="init", config=text, token=token, timeout=timeout)


def join(session: Session, api: Api, plan: KubeadmPlan, key_source: Observation) -> Answer:
    """`key_source` is the reading of the control plane from which a further one gets the cluster's keys."""
    timeout = session.settings["gpu_kubeadm_timeout"]
    endpoint, ca_hashes = reading.discovery(api)
    if endpoint is None:
        raise FleetError("The ConfigMap kube-public/cluster-info has gone.", "Restore it and run again.")
    address = plan["address"] or session.host_now(route_to=endpoint[0]).facts["network"]["route_source"]
    if not address:
        raise FleetError(f"This host has no route to the API server, {endpoint[0]}.", "Mend its routes or DNS.")
    shared = _shared_files(plan, key_source) if plan["key_source"] else None
    with tokens.short_lived(api, plan["node"], timeout) as token:
        text = config.join(plan, address, endpoint, ca_hashes, token)
        return session.module(
            "internal_kubeadm", command="join", config=text, token=token, timeout=timeout, shared=shared
        )


def _shared_files(plan: KubeadmPlan, seen: Observation) -> dict[str, str]:
    """The scheduler's config goes along, since kubeadm-config may name it."""
    if "secrets" not in seen or not (keys := seen["secrets"]["shared_keys"]):
        reason = seen.get("lost") or seen.get("error") or "it has none"
        raise FleetError(f"The cluster's keys can't be read from {plan['key_source']}: {reason}", "Mend that host.")
    found = patch.patch(seen["secrets"]["config_files"]["scheduler"], plan["version"], [], [])
    return {**keys, **({found.config.path: found.config.text} if found.flag else {})}


def try_images(session: Session, api: Api, name: str, images: list[str]) -> None:
    """Not on a node that an earlier run left without a kubelet."""
    if nodes.is_ready(node := api.call("GET", f"/api/v1/nodes/{name}")):
        for image in images:
            proof.pull(api, node, image, time.monotonic() + session.settings["gpu_kubeadm_timeout"])


def save_snapshot(session: Session, version: str) -> Answer:
    answer = session.module("internal_upgrade", step="snapshot", version=version)
    Display().display(f"{session.subject}: etcd's snapshot is {answer['path']}")
    return answer


def upgrade(session: Session, api: Api, plan: KubeadmPlan, kubelet_config: UserFile) -> Answer:
    """kubelet's settings are in no plan, since they may hold a password."""
    settings, shared = session.settings, reading.kubelet_config(api, plan["version"])
    return session.module(
        "internal_upgrade",
        step="kubeadm",
        command=plan["upgrade"],
        kubelet=json.dumps(local_edits.of_kubelet(kubelet_config, shared), default=str),
        patches=settings["gpu_kubeadm_patches"],
        timeout=settings["gpu_kubeadm_timeout"],
    )


def restart_kubelet(session: Session, api: Api, name: str, version: str) -> Answer:
    """The Node's old status would pass for that of a kubelet which never came back."""
    answer = session.module(
        "internal_upgrade", step="restart", version=version, timeout=session.settings["gpu_kubeadm_timeout"]
    )

    def lacking() -> str:
        found = nodes.kubelet_version(api.get(f"/api/v1/nodes/{name}"))
        return "" if found == version else f"the Node {name} still reports kubelet {found}"

    deadline = time.monotonic() + session.settings["gpu_proof_timeout"]
    if reason := wait(lacking, deadline):
        raise FleetError(f"kubelet {version} was started, but {reason}.", "See journalctl -u kubelet there.")
    return answer
