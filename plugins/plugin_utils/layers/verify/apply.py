"""Waits for a node to serve, proves it where the plan says so, and only then lets workloads on."""

import time
from functools import partial
from typing import TypedDict

from ansible.utils.display import Display

from ... import classes
from ...cluster import drain, plugins, proof, schedulers, service, tokens
from ...cluster.api import Api, wait
from ...cluster.patching import patch_node
from ...cuda_check import challenge
from ...cuda_check.challenge import Challenge
from ...kube import marks, nodes, quarantine
from ...model.errors import FleetError
from ...model.roles import KubeadmStep, RuntimePlan, VerifyPlan
from ...model.values import dig
from ..common.host import Host
from ..common.session import Session
from ..device_plugin import node_context
from ..node_class import features
from . import adapters, burn_in, confirm, control_plane, health


class Proven(TypedDict, total=False):
    changed: bool
    evidence: str


def try_image(session: Session, api: Api, name: str) -> None:
    """Not where the node is closed already."""
    settings, node = session.settings, api.get(f"/api/v1/nodes/{name}")
    node_class = classes.named(settings["gpu_class"])
    if node and nodes.is_ready(node) and not marks.is_unproven(node) and node_class and node_class.proof.runs_cuda:
        proof.try_image(api, name, settings["gpu_proof_image"], time.monotonic() + settings["gpu_proof_timeout"])


def prove_node(
    session: Session, api: Api, name: str, plan: VerifyPlan, kubeadm: list[KubeadmStep], ends_maintenance: bool
) -> Proven:
    settings, host, node = session.settings, None, api.get(f"/api/v1/nodes/{name}")
    node_class = classes.named(settings["gpu_class"])
    resources, cards, proving = plan.get("resources", {}), plan.get("cards", {}), "prove" in plan["steps"]
    if node_class and (proving or not plan["measured"] or "describe" in plan["steps"]):
        host = session.host_now(cuda=True)
        health.require(host, node, node_class)
        resources, cards = confirm.resources(host), {host.maker.name: len(host.class_cards)}
    found = [_burn_in(session, api, name, host, plan["burn_in"])] if host and "burn_in" in plan["steps"] else []
    earlier = classes.resources_among(classes.offered(node, api.get), node_class) if node_class and proving else []
    deadline = time.monotonic() + settings["gpu_proof_timeout"]
    if proving:
        _await_return(session, api, name, host or session.host_now(), deadline)
    if "restart" in kubeadm or (proving and not node_class):  # else the proof's pod shows that kubelet lives
        proof.await_heartbeat(api, name, deadline)
    daemon_sets, further = plan.get("daemon_sets", []), plan.get("further_resources", {})
    verbs = (
        _await_adapters(session, name, further, deadline) if further and (proving or "wait" in plan["steps"]) else []
    )
    if proving and len(daemon_sets) > 1:
        proof.await_node(api, name, {}, daemon_sets, deadline)
        plugins.follow_helper(api, name, daemon_sets)
    proof.await_node(api, name, {**dict.fromkeys(earlier, 0), **resources, **further}, daemon_sets, deadline)
    if node_class:
        count = cards[node_class.maker.name]
        plugins.await_counts(api, name, daemon_sets[0], node_class.leftovers.counts, count, deadline)
        recounted = marks.proven_cards(node).get(node_class.maker.name, count) != count
        if recounted or "clear_node" in kubeadm or dig(marks.out_of_service(node), "rescaled"):
            schedulers.restart_extender(api, node_class)
        schedulers.await_ready(api, node_class, deadline)
    result: Proven = {}
    if proving:
        tokens.revoke(api, name)
        if host and node_class:
            memory = node_context.memory(host)[0]
            subject = proof.Subject(name, node_class, settings, resources, memory, plan["runtime_class"], verbs)
            found += _evidence(session, api, subject, len(host.cards), deadline)
        result["evidence"] = "; ".join(found) or "the node is Ready"
        Display().display(f"{name}: {result['evidence']}")
    noted = bool(cards) and patch_node(api, name, lambda node: marks.cards_patch(node, cards))
    if host:
        noted |= patch_node(
            api, name, partial(features.patch, wanted=features.of_host(host), left_out=plan["withheld"])
        )
    isolated = bool(settings["gpu_toolkit_isolation"])
    if node_class and node_class.isolated_by_policy and (proving or not isolated):
        noted |= patch_node(api, name, lambda node: marks.isolated_patch(node, isolated))
    opened = proving and service.put_back(api, name, ends_maintenance)
    return {**result, "changed": noted or opened}


def _await_return(session: Session, api: Api, name: str, host: Host, deadline: float) -> None:
    if host.facts["control_plane"]:  # first, since its kubelet may report through its own API server
        control_plane.await_working(session)
    proof.await_boot(api, name, host.facts["system"]["boot_id"], deadline)


def _await_adapters(session: Session, name: str, further_resources: dict[str, int], deadline: float) -> list[str]:
    """After a boot, a port takes up to a minute or two to train and to hear from its subnet manager."""
    readings = []

    def unfit() -> str:
        readings.append(session.host_now())
        return (found := adapters.fault(readings[-1], further_resources)) and f"On {name}, {found}"

    if reason := wait(unfit, deadline, pause=10):
        raise FleetError(f"{reason}.", adapters.FIX)
    return adapters.verbs(readings[-1], further_resources)


def _evidence(session: Session, api: Api, subject: proof.Subject, cards: int, deadline: float) -> list[str]:
    node_class = subject.node_class
    # First, since MPS keeps the cards to itself once it has had a client.
    each_card = [_idle_cards(session, api, subject.name)] if cards > 1 and node_class.proof.runs_cuda else []
    evidence = [proof.prove(api, subject, deadline), *each_card]
    # Only the toolkit hands out cards unasked, and only it may be left to.
    if session.settings["gpu_toolkit_isolation"] or not node_class.maker.needs("container_toolkit"):
        evidence.append(proof.prove_isolation(api, subject, deadline))
    return evidence


def _idle_cards(session: Session, api: Api, name: str) -> str:
    """No class lets a pod choose its card, so these are reached from the host."""
    task, timeout = Challenge(), session.settings["gpu_proof_timeout"]
    result = session.module("internal_cards", program=task.arguments, pods=_holders(api, name), timeout=timeout)
    return task.judge_idle(result, f"on {name}")


def _holders(api: Api, name: str) -> list[str]:
    return [pod["metadata"]["uid"] for pod in classes.card_holders(drain.pods_on(api, name), api.get)]


def _burn_in(session: Session, api: Api, name: str, before: Host, seconds: int) -> str:
    Display().display(f"{name}: burning in for {seconds} s")
    result = session.module("internal_burn_in", seconds=seconds, pods=_holders(api, name))
    if not result["cards"]:
        raise FleetError(
            "The burn-in could not run, as every card is in use.", "Stop what nvidia-smi lists, and run again."
        )
    failure = burn_in.failure(result, before, session.host_now(cuda=True))
    patch_node(api, name, lambda node: quarantine.burn_in_patch(node, seconds, failure))
    if failure:
        raise FleetError(
            f"The burn-in failed: {failure}.",
            "The node stays closed until it passes one. Check those cards' cooling, power and seat, and run again.",
        )
    return burn_in.evidence(result, seconds)


def prove_container(session: Session, host: Host, runtime: RuntimePlan, in_service: bool) -> Proven:
    """Prove, with no Kubernetes, that a container sees the host's cards and can compute on them."""
    image, timeout, task = session.settings["gpu_proof_image"], session.settings["gpu_proof_timeout"], Challenge()
    job = {"runtime": runtime["name"], "binary": runtime.get("binary"), "image": image, "program": task.arguments}
    try:
        printed = session.module(
            "internal_container", proof={**job, "in_service": in_service}, timeout=timeout, proxy=host.proxy
        )
    except FleetError as error:
        challenge.check_image(image, str(error))
        raise
    evidence = confirm.container_evidence(host, runtime["name"], printed, task)
    Display().display(f"{host.name}: {evidence}")
    return {"changed": printed["changed"], "evidence": evidence}
