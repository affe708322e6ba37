"""health.yml: reports sick cards, closes their nodes, or repairs them and opens the nodes again."""

from ... import classes
from ...kube import marks, nodes, quarantine
from ...layers.common.draft import Draft
from ...layers.common.host import Host
from ...layers.common.target import Target
from ...layers.nvidia_driver import holders
from ...layers.verify import findings, health, sickness
from ...layers.verify import planner as verify
from ...layers.verify.sickness import REPAIR_RUN, Sickness
from ...model.errors import FleetError
from ...model.health import HostHealth
from ...model.layer import Disturbs
from ...model.plan import FleetPlan, HostPlan
from ...model.roles import Role
from ...model.values import Data, dig
from . import maintenance, same_class

LAYERS: tuple[Role, ...] = ("verify",)


def adapt(host: Host, target: Target) -> Host:
    """A schedule may start this playbook, so running it is no consent to a drain."""
    return same_class.adapt(host, target).taking({"gpu_allow_drain": host.settings["gpu_allow_drain"]})


def _sickness(host: Host, node: Data | None) -> Sickness | None:
    """On a node that is being changed or maintained, or that serves no class, only the cards themselves are judged."""
    unfinished = node and (marks.is_unproven(node) or marks.out_of_service(node)) and not quarantine.findings(node)
    whole = host.node_class and not unfinished and not marks.in_maintenance(node)
    return (health.sickness_of if whole else sickness.of_cards)(host, node) or sickness.of_burn_in(host, node)


def fill(draft: Draft) -> None:
    host, node, job = draft.host, draft.node, draft.job
    action, sick = host.settings["gpu_health_action"], _sickness(host, node)
    if action == "report" or not (node and host.joined and host.node_class):
        if sick:
            job.data["sick"] = str(sick.error())
        return
    if marks.in_maintenance(node):
        return
    if sick and not quarantine.is_closed_for(node, sick.quarantine):
        job.add("quarantine", "close the node to new pods", data={"quarantine": sick.quarantine})
    if action != "repair":
        return
    draft.record["reason"] = f"in quarantine, and being repaired; run {REPAIR_RUN} to finish"
    if sick is None:
        _restore(draft, node)
    elif sick.remedy in ("reset", "reboot"):
        _repair(draft, sick)
    else:
        job.data["sick"] = str(sick.error())


def _repair(draft: Draft, sick: Sickness) -> None:
    """Where a reset has not helped, a reboot is next, if it is allowed."""
    host, job = draft.host, draft.job
    if sick.remedy == "reboot" or (sick.repairs and host.settings["gpu_allow_reboot"]):
        maintenance.reboot(draft)
    else:
        _reset(draft, [card for card in sick.cards if card])
    job.data["repair"] = {"remedy": "reboot" if job.has("reboot") else "reset", "cards": sick.cards}
    verify.add_burn_in(host, draft.verify, draft.node)
    same_class.prove(draft, disturbed=True)


def _reset(draft: Draft, sick_cards: list[str]) -> None:
    host, stop = draft.host, holders.stoppable(draft.host)
    linked = host.has_nvswitch or any((each := findings.reading(host, card)) and each["nvlinks"] for card in sick_cards)
    cards = sick_cards if sick_cards and not linked else [card["address"] for card in host.cards]
    if others := [f"{each['name']} (pid {each['pid']})" for each in holders.outside_pods(host, stop)]:
        draft.job.refuse(
            f"The cards can't be reset while these hold one: {', '.join(others)}.",
            "Stop them, or name their units in gpu_driver_stop_services. No process is ever killed for you.",
        )
    text = f"reset the card{'s' * (len(cards) > 1)} at {', '.join(cards)}"
    draft.job.add("reset_cards", text, Disturbs.PODS, data={"reset_cards": {"cards": cards, "stop": stop}})
    draft.parks = True


def _dropped_a_card(host: Host, node: Data) -> bool:
    """kubelet keeps a device that its plugin calls unhealthy in the node's capacity."""
    names = classes.resources_among(nodes.resource_names(node), host.node_class)
    return nodes.is_ready(node) and any(nodes.allocatable(node, name) < nodes.capacity(node, name) for name in names)


def _restore(draft: Draft, node: Data) -> None:
    """For a node with no fatal finding."""
    host, closed = draft.host, bool(quarantine.findings(node))
    if not closed and (marks.is_unproven(node) or marks.out_of_service(node)):
        return
    if unknown := sickness.still_unknown(host, node):
        draft.job.data["sick"] = str(unknown)
        return
    logged = {each["severity"] for each in findings.of_host(host) if each["code"].startswith("Xid")}
    needs_plugin = bool(host.node_class and host.node_class.pods_need_plugin)
    disturbs = Disturbs.PODS if needs_plugin else Disturbs.SERVICE
    draft.parks = (
        closed and needs_plugin and bool(verify.burn_in_seconds(host, node))
    )  # MPS keeps cards that it has used
    if _dropped_a_card(host, node) and (closed or logged == {"info"}):
        draft.job.add("restart_plugin", "restart the device plugin, which has dropped a sound card", disturbs)
    if closed or draft.job.steps:
        same_class.prove(draft, disturbed=any(step.disturbs == Disturbs.PODS for step in draft.steps))


def _of_host(host: Host, target: Target, usual_widths: dict[str, int]) -> HostHealth:
    node = target.cluster.nodes.get(host.node_name)
    sick, found = _sickness(host, node), findings.of_host(host, usual_widths)
    advice = sick.advice() if sick else ""
    if marks.in_maintenance(node):
        advice = f"It is left alone while it is out of service: {dig(marks.out_of_service(node), 'reason')}"
    elif not sick and quarantine.findings(node):
        advice = f"It is in quarantine, and looks well again. Run {REPAIR_RUN}, which proves and opens it."
    found = [*(each for each in (sick.fatal if sick else []) if each not in found), *found]
    return {
        "node": host.node_name,
        "findings": [{**each, "serial": findings.serial(host, each["card"])} for each in found],
        "unread": findings.unread(host),
        "advice": advice,
    }


def _breaker(hosts: list[Host], plans: dict[str, HostPlan], target: Target) -> list[str]:
    """Those in quarantine count too, or run after run could close a whole fleet."""
    fleet = {name: node for name, node in target.cluster.nodes.items() if marks.class_of(node)}
    well = {
        h.node_name
        for h in hosts
        if quarantine.findings(fleet.get(h.node_name)) and not _sickness(h, fleet[h.node_name])
    }
    closed = {name for name, node in fleet.items() if quarantine.findings(node)} - well
    new = {plan["node"] for plan in plans.values() if "quarantine" in plan["job"]["steps"]} - closed
    percent = min(host.settings["gpu_health_max_sick_percent"] for host in hosts)
    if not new or len(new | closed) <= max(1, len(fleet) * percent // 100):
        return []
    error = FleetError(
        f"{len(new | closed)} of {len(fleet)} GPU nodes look sick at once, {len(closed)} of them in quarantine. "
        f"That is more than {percent}%, so no further node is closed.",
        "So many at once seldom have sick cards. Look for a common cause, or raise gpu_health_max_sick_percent.",
    )
    return [str(error)]


def review(hosts: list[Host], plans: dict[str, HostPlan], target: Target) -> FleetPlan:
    usual = findings.usual_widths(hosts)
    return {
        "health": {host.name: _of_host(host, target, usual) for host in hosts if host.class_cards or host.node_class},
        "refusals": _breaker(hosts, plans, target),
    }
