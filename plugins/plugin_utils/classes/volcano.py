"""Volcano's older sharing: its scheduler puts each pod on a card that has its memory left. Nothing enforces that."""

import math

from ..kube import manifests, nodes
from ..model.errors import FleetError
from ..model.settings import Settings
from ..model.values import Data
from . import admission, ledgers, limits, pod_fields, workloads
from .base import PROOF_MIB, Ledger, Leftovers, NodeClass, NodeContext, OldImages, Plugin, Proof, Unit
from .volcano_scheduler import Volcano

_RESOURCE = "volcano.sh/gpu-memory"
_COUNT = "volcano.sh/gpu-number"
_PLUGIN = workloads.name_of("volcano")
_FACTOR = "GPU_MEMORY_FACTOR"  # the flag of the same meaning would be fatal to older images
_V1 = "volcano-device-plugin:v1.0.0"
_OLD = OldImages(
    _RESOURCE,
    {_PLUGIN: "gpu_volcano_plugin_image"},
    (_V1, "volcano-device-plugin:latest"),
    pod_fields.KUBERNETES_1_18,
)


def _factor(container: Data) -> int | None:
    named = [each["value"] for each in container.get("env", []) if each["name"] == _FACTOR]
    return int(named[0]) if named else None


def _misfits(context: NodeContext) -> list[FleetError]:
    errors = admission.misfits(context, "volcano") + limits.unnamed_unit(
        context, "gpu_volcano_memory_factor", _RESOURCE, _PLUGIN
    )
    factor, image = context.settings["gpu_volcano_memory_factor"], context.image("gpu_volcano_plugin_image", _PLUGIN)
    if factor != 1 and image.partition("@")[0].endswith(_V1):
        errors.append(
            FleetError(
                f"gpu_volcano_memory_factor is {factor}, which the published plugin, v1.0.0, ignores.",
                "Build github.com/volcano-sh/devices at master with its pull request 45 on top, and name that image "
                "in gpu_volcano_plugin_image.",
            )
        )
    return errors


def _resources(settings: Settings, memory: list[int]) -> dict[str, int]:
    size, factor = limits.same_size(memory, "volcano"), settings["gpu_volcano_memory_factor"]
    prefix = len(f"{len(memory) - 1}-")
    return {_RESOURCE: limits.units([size] * len(memory), factor, prefix, "gpu_volcano_memory_factor")}


def _plugin(context: NodeContext) -> Plugin:
    container: Data = {
        "image": context.image("gpu_volcano_plugin_image", _PLUGIN),
        "env": manifests.variables(**{_FACTOR: context.settings["gpu_volcano_memory_factor"]}),
    }
    if container["image"].partition("@")[0].endswith(_V1):
        # It can't replace the socket that it left when it was killed.
        container["command"] = ["sh", "-c", f"rm -f {workloads.SOCKETS}/volcano.sock; exec volcano-device-plugin"]
    verbs = {"nodes": ["get"], "nodes/status": ["patch"], "pods": ["get", "list", "patch", "update"]}
    policies, unwanted = admission.policies(context, "volcano", _OLD)
    objects = [*policies, *workloads.reporting_plugin(context, "volcano", container, verbs)]
    return Plugin([_PLUGIN], objects, unwanted=unwanted)


CLASS = NodeClass(
    name="volcano",
    also_labelled={"classify": "volcano-gpu-share"},
    resources=_resources,
    registers=(_RESOURCE,),
    proof=Proof(lambda settings: {_RESOURCE: math.ceil(PROOF_MIB / settings["gpu_volcano_memory_factor"])}),
    shares_contexts=True,
    isolated_by_policy=True,
    old_images=_OLD,
    plugin=_plugin,
    in_force=lambda context: {
        "gpu_volcano_memory_factor": context.kept("gpu_volcano_memory_factor", _factor(context.container(_PLUGIN)))
    },
    unit=Unit("gpu_volcano_memory_factor", _factor),
    ledger=Ledger(
        _RESOURCE,
        ledgers.equal_cards(_RESOURCE, _COUNT),
        lambda pod, node: {nodes.indexes(pod, "volcano.sh/gpu-index")[0]: nodes.requested(pod, _RESOURCE)},
        lambda size: "units",
    ),
    leftovers=Leftovers(counts=(_COUNT,), annotations=("volcano.sh/gpu-unhealthy-ids",)),
    misfits=_misfits,
    scheduler=Volcano("volcano", mode="share"),
)
