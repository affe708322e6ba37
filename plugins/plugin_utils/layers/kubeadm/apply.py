"""Creates the cluster or joins it. The token lives only here and in the module, and is in no variable or result."""

from ...cluster import reading, tokens
from ...cluster.api import Api
from ...model.errors import FleetError
from ...model.plan import Observation
from ...model.roles import KubeadmPlan
from ..common.session import Answer, Session
from ..scheduler_policy import patch
from . import config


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
