"""Volcano's vGPU: its scheduler places each pod on a card, and a library in the pod holds it to its share."""

import json
import math
import re
from typing import Final

from ..kube import manifests, marks
from ..kube.manifests import NAMESPACE
from ..model.settings import SettingName, Settings
from ..model.values import Data, dig
from . import ledgers, limits, workloads
from .base import PROOF_MIB, Leftovers, NodeClass, NodeContext, Plugin, Proof, Unit
from .volcano_scheduler import Volcano

_NUMBER, _MEMORY, _CORES = (f"volcano.sh/vgpu-{kind}" for kind in ("number", "memory", "cores"))
_PLUGIN = workloads.name_of("volcano_vgpu")
_FACTOR: Final = "gpu_volcano_vgpu_memory_factor"
_SHARES: Final = "gpu_volcano_vgpu_shares"
_FLAGS: dict[SettingName, str] = {_FACTOR: "--gpu-memory-factor", _SHARES: "--device-split-count"}
_ID_PREFIX = 48  # a card's UUID and "-memory-"
_HOOK, _LOCKS = "/usr/local/vgpu", "/tmp/vgpulock"
_REGISTER = "volcano.sh/node-vgpu-register"
_CONFIG = "volcano-vgpu-device-config"  # plugin and scheduler both look for this name
# These are on unless set, and would give every GPU pod all the host's InfiniBand and storage devices.
_NO_EXTRAS = dict.fromkeys(("MOFED_ENABLED", "GDS_ENABLED", "GDRCOPY_ENABLED"), "false")
_NAMES = {
    "resourceCountName": _NUMBER,
    "resourceMemoryName": _MEMORY,
    "resourceMemoryPercentageName": f"{_MEMORY}-percentage",
    "resourceCoreName": _CORES,
}


def _flag(container: Data, key: SettingName) -> int | None:
    given = re.search(rf"{_FLAGS[key]}=(\d+)", " ".join(container.get("args", [])))
    return int(given[1]) if given else None


def _kept(context: NodeContext, key: SettingName) -> int:
    return int(context.kept(key, _flag(context.container(_PLUGIN), key)))


def _resources(settings: Settings, memory: list[int]) -> dict[str, int]:
    return {
        _NUMBER: len(memory) * limits.shares(settings, _SHARES),
        _MEMORY: limits.units(memory, settings[_FACTOR], _ID_PREFIX, _FACTOR),
        _CORES: len(memory) * 100,
    }


def _config(context: NodeContext) -> list[Data]:
    """One that is there is left as it is, since it may describe other makers' devices. Flags override its numbers."""
    for namespace in (NAMESPACE, "volcano-system"):
        live = context.fetch(f"/api/v1/namespaces/{namespace}/configmaps/{_CONFIG}")
        if live and not dig(live, "metadata", "labels", marks.PLUGIN_LABEL):
            return []
    text = json.dumps({"nvidia": {**_NAMES, "defaultGPUNum": 1, "deviceMemoryScaling": 1, "deviceCoreScaling": 1}})
    config = manifests.resource("v1", "ConfigMap", _CONFIG, NAMESPACE, data={"device-config.yaml": text})
    config["metadata"]["labels"] = workloads.plugin_labels(_PLUGIN)
    return [config]


def _plugin(context: NodeContext) -> Plugin:
    isolates = bool(context.settings["gpu_toolkit_isolation"])
    container = {
        "image": context.image("gpu_volcano_vgpu_plugin_image", _PLUGIN),
        "args": [*(f"{flag}={context.settings[key]}" for key, flag in _FLAGS.items()), "--device-cores-scaling=1"],
        "env": manifests.variables(HOOK_PATH=_HOOK, **_NO_EXTRAS) + [workloads.BY_MOUNTS] * isolates,
        "lifecycle": {"postStart": {"exec": {"command": ["/bin/sh", "-c", f"cp -f /k8s-vgpu/lib/nvidia/* {_HOOK}/"]}}},
        "securityContext": {"privileged": True},
    }
    verbs = {"nodes": ["get", "patch", "update"], "pods": ["get", "list", "patch"], "configmaps": ["get"]}
    folders = {"hook": _HOOK, "locks": _LOCKS}
    objects = [*_config(context), *workloads.reporting_plugin(context, "volcano_vgpu", container, verbs, folders)]
    return Plugin([_PLUGIN], objects, isolates=isolates)


def _register(node: Data) -> dict[str, int]:
    """The plugin lists the cards in no fixed order."""
    text = dig(node, "metadata", "annotations", _REGISTER, default="")
    return {uuid: int(size) for uuid, size in sorted(re.findall(r"(?:^|:)([^,:]+),\d+,(\d{1,9}),", text, re.ASCII))}


CLASS = NodeClass(
    name="volcano_vgpu",
    also_labelled={},
    resources=_resources,
    proof=Proof(
        lambda settings: {_NUMBER: 1, _MEMORY: math.ceil(PROOF_MIB / settings[_FACTOR])},
        lambda settings, memory, request: request[_MEMORY] * settings[_FACTOR],
    ),
    registers=(_NUMBER, _MEMORY, _CORES),
    plugin=_plugin,
    in_force=lambda context: {_FACTOR: _kept(context, _FACTOR), _SHARES: _kept(context, _SHARES)},
    unit=Unit(_FACTOR, lambda container: _flag(container, _FACTOR)),
    ledger=ledgers.by_uuid(_MEMORY, "units", _NUMBER, _register, "volcano.sh/vgpu-ids-new"),
    leftovers=Leftovers(annotations=(_REGISTER, "volcano.sh/node-vgpu-handshake"), paths=(_HOOK, _LOCKS)),
    misfits=lambda context: limits.unnamed_unit(context, _FACTOR, _MEMORY, _PLUGIN),
    scheduler=Volcano("volcano", mode="vgpu"),
    shares_vary=True,
    shares_contexts=True,
    pods_need_plugin=True,  # a new one overwrites the library that they have loaded
)
