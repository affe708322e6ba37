"""Judges what a host's cards can do, once its driver runs."""

from ...cuda_check.challenge import Challenge, check_image
from ...model.errors import FleetError
from ...model.roles import VerifyPlan
from ..common.host import Host
from ..common.session import Answer
from ..device_plugin import node_context
from ..nvidia_driver import state


def cards_suit_class(host: Host, plan: VerifyPlan) -> None:
    """Ask this once the driver runs: the cards' memory is then known, and no plugin has been deployed."""
    if host.node_class:
        host.node_class.check_gpus(host.gpus)
    if plan.get("resources"):
        resources(host)


def resources(host: Host) -> dict[str, int]:
    """Return what the node must advertise."""
    node_context.require_cards(host)
    if not node_context.memory(host)[1] or not host.node_class:
        raise FleetError(f"The node can't be proven, as {state.fault(host)}.", "Look for NVRM lines in dmesg.")
    return node_context.resources(host, host.node_class)


def container_evidence(host: Host, runtime: str, printed: Answer, task: Challenge) -> str:
    """Judge what the internal_container module printed."""
    toolkit_version = printed["toolkit"].partition("\n")[0].rpartition(" ")[2]
    seen = printed["output"].count("GPU-")  # each card's UUID
    subject = "nvidia-container-cli" if runtime == "none" else f"a container under {runtime}"
    if seen < len(host.cards):  # it sees those that are left out too
        raise FleetError(
            f"Of {len(host.cards)} card(s), {subject} saw {seen}. {printed['output'].strip()[-500:]}".rstrip(),
            "Check /etc/nvidia-container-runtime/config.toml.",
        )
    check_image(host.settings["gpu_proof_image"], printed["computed"])
    computed = task.judge_idle(printed, "on the host" if runtime == "none" else "in a container")
    unproven = "; no container was run, as gpu_runtime is none" if runtime == "none" else ""
    return f"toolkit {toolkit_version} answers, and {subject} saw {seen} card(s); {computed}{unproven}"
