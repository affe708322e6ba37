"""Volcano's older sharing: its scheduler puts each pod on a card that has its memory left. Nothing enforces that."""

from ..cluster import nodes
from ..config import manifests
from ..errors import FleetError
from ..values import Data, numbers
from . import ledgers, limits, workloads
from .base import Ledger, Leftovers, NodeClass, Plugin, Site, Unit

_RESOURCE = "volcano.sh/gpu-memory"
_COUNT = "volcano.sh/gpu-number"
_PLUGIN = workloads.name_of("volcano")
_FACTOR = "GPU_MEMORY_FACTOR"  # the flag of the same meaning would be fatal to older images
_SOURCE = "github.com/volcano-sh/devices at a8807c7, which is its pull request 45"


def _factor(container: Data) -> int | None:
    named = [each["value"] for each in container.get("env", []) if each["name"] == _FACTOR]
    return int(named[0]) if named else None


def _misfits(site: Site) -> list[FleetError]:
    errors = limits.unnamed_unit(site, "volcano_memory_factor", _RESOURCE, _PLUGIN)
    if numbers(site.kubernetes) >= (1, 19):
        flaw = "upstream's is built for Kubernetes 1.18, and fails pods that have a newer field, such as seccompProfile"
    elif site.settings["volcano_memory_factor"] != 1:
        flaw = "upstream's ignores gpu_volcano_memory_factor"
    else:
        return errors
    return errors + limits.needs_image(site, "volcano_plugin_image", _PLUGIN, flaw, _SOURCE)


def _resources(settings: Data, memory: list[int]) -> dict[str, int]:
    size, factor = limits.same_size(memory, "volcano"), settings["volcano_memory_factor"]
    prefix = len(f"{len(memory) - 1}-")
    return {_RESOURCE: limits.units([size] * len(memory), factor, prefix, "volcano_memory_factor")}


def _plugin(site: Site) -> Plugin:
    container = {
        "image": site.image("volcano_plugin_image", _PLUGIN),
        "env": manifests.variables(**{_FACTOR: site.settings["volcano_memory_factor"]}),
    }
    verbs = {"nodes": ["get"], "nodes/status": ["patch"], "pods": ["get", "list", "patch", "update"]}
    return Plugin([_PLUGIN], workloads.reporting_plugin(site, "volcano", container, verbs))


CLASS = NodeClass(
    name="volcano",
    also_labelled={"classify": "volcano-gpu-share"},
    resources=_resources,
    proof_request={_RESOURCE: 1},
    plugin=_plugin,
    in_force=lambda site: {
        "volcano_memory_factor": site.kept("volcano_memory_factor", _factor(site.container(_PLUGIN)))
    },
    unit=Unit("volcano_memory_factor", _factor),
    ledger=Ledger(
        _RESOURCE,
        ledgers.equal_cards(_RESOURCE, _COUNT),
        lambda pod, node: {nodes.indexes(pod, "volcano.sh/gpu-index")[0]: nodes.requested(pod, _RESOURCE)},
        lambda size: "units",
    ),
    leftovers=Leftovers(counts=(_COUNT,), annotations=("volcano.sh/gpu-unhealthy-ids",)),
    misfits=_misfits,
    volcano_mode="share",
)
