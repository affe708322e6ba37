"""Aliyun's gpushare: an extender places each pod on a card that has its memory left. Nothing enforces that."""

import json
from collections import Counter

from ..kube import manifests, nodes
from ..model.errors import FleetError
from ..model.settings import Settings
from ..model.values import Data, dig
from ..model.work import NeededFile
from . import admission, ledgers, limits, pod_fields, workloads
from .base import PROOF_MIB, Extender, Ledger, Leftovers, NodeClass, NodeContext, OldImages, Plugin, Proof, Unit

_RESOURCE = "aliyun.com/gpu-mem"
_COUNT = "aliyun.com/gpu-count"
_PLUGIN = workloads.name_of("gpushare")
_EXTENDER = f"{_PLUGIN}-extender"
_PORT = 12345
_ID_PREFIX = 43  # a card's UUID and "-_-"
_OLD = OldImages(
    _RESOURCE,
    {_PLUGIN: "gpu_gpushare_plugin_image", _EXTENDER: "gpu_gpushare_extender_image"},
    ("k8s-gpushare-plugin:v2-1.11-aff8a23", "k8s-gpushare-schd-extender:1.11-d170d8a"),
    pod_fields.KUBERNETES_1_11,
)


def _unit(container: Data) -> str | None:
    flags = [word for word in container.get("command", []) if word.startswith("--memory-unit=")]
    return flags[0].partition("=")[2] if flags else None


def _shares(pod: Data, node: Data) -> dict[int, int]:
    """As kubectl-inspect-gpushare sums them. A later scheduler of Aliyun's writes the first annotation."""
    notes, shares = dig(pod, "metadata", "annotations", default={}), Counter[int]()
    try:
        for cards in json.loads(notes.get("scheduler.framework.gpushare.allocation", "{}")).values():
            shares.update({int(card): int(amount) for card, amount in cards.items()})
    except (ValueError, TypeError, AttributeError, RecursionError):
        shares.clear()  # anybody may write a pod's annotations
    asked = sum(nodes.limit(container, _RESOURCE) for container in pod["spec"]["containers"])
    return dict(shares) or {nodes.indexes(pod, "ALIYUN_COM_GPU_MEM_IDX")[0]: asked}


def _resources(settings: Settings, memory: list[int]) -> dict[str, int]:
    size = limits.same_size(memory, "gpushare")
    units = size if settings["gpu_gpushare_unit"] == "MiB" else size // 1024
    if not limits.fits_kubelet(len(memory), units, _ID_PREFIX):
        raise FleetError(
            f"In MiB, {len(memory)} card(s) of {size} MiB are more devices than fit in kubelet's 4 MiB message, so "
            "the node would offer none.",
            "Set gpu_gpushare_unit=GiB for the whole class. Pods then ask in GiB.",
        )
    return {_RESOURCE: len(memory) * units}


def _plugin(context: NodeContext) -> Plugin:
    container = {
        "image": context.image("gpu_gpushare_plugin_image", _PLUGIN),
        "command": [
            "gpushare-device-plugin-v2",
            "-logtostderr",
            f"--memory-unit={context.settings['gpu_gpushare_unit']}",
        ],
    }
    verbs = {"nodes": ["get"], "nodes/status": ["patch"], "pods": ["get", "list", "patch", "update"]}
    objects = workloads.with_lasting_token(workloads.reporting_plugin(context, "gpushare", container, verbs))
    policies, unwanted = admission.policies(context, "gpushare", _OLD)
    return Plugin([_PLUGIN], [*policies, *objects], unwanted=unwanted)


def _misfits(context: NodeContext) -> list[FleetError]:
    return admission.misfits(context, "gpushare") + limits.unnamed_unit(
        context, "gpu_gpushare_unit", _RESOURCE, _PLUGIN
    )


def _tools(settings: Settings) -> list[NeededFile]:
    inspect: NeededFile = {
        "url": settings["gpu_gpushare_inspect_url"],
        "variable": "gpu_gpushare_inspect_url",
        "sha256": settings["gpu_gpushare_inspect_checksum"],
        "checksum_variable": "gpu_gpushare_inspect_checksum",
        "dest": "/usr/local/bin/kubectl-inspect-gpushare",
    }
    return [inspect] if settings["gpu_gpushare_inspect"] else []


CLASS = NodeClass(
    name="gpushare",
    also_labelled={"gpushare": "true"},
    resources=_resources,
    registers=(_RESOURCE,),
    proof=Proof(
        lambda settings: {_RESOURCE: PROOF_MIB if settings["gpu_gpushare_unit"] == "MiB" else PROOF_MIB // 1024}
    ),
    shares_contexts=True,
    isolated_by_policy=True,
    old_images=_OLD,
    plugin=_plugin,
    in_force=lambda context: {
        "gpu_gpushare_unit": context.kept("gpu_gpushare_unit", _unit(context.container(_PLUGIN)))
    },
    unit=Unit("gpu_gpushare_unit", _unit),
    ledger=Ledger(
        _RESOURCE, ledgers.equal_cards(_RESOURCE, _COUNT), _shares, lambda size: "MiB" if size > 100 else "GiB"
    ),
    leftovers=Leftovers(counts=(_COUNT,)),
    misfits=_misfits,
    tools=_tools,
    extender=Extender(
        _EXTENDER,
        _PORT,
        "/gpushare-scheduler",
        _RESOURCE,
        entry={"filterVerb": "filter", "bindVerb": "bind", "nodeCacheCapable": True},
        container=lambda context: {
            "image": context.image("gpu_gpushare_extender_image", _EXTENDER),
            "env": manifests.variables(PORT=_PORT, LOG_LEVEL="info"),
        },
        verbs={
            "nodes": ["list", "watch"],
            "configmaps": ["list", "watch"],
            "pods": [*manifests.READ, "patch", "update"],
            "pods/binding": ["create"],
        },
        reads_token_once=True,
    ),
)
