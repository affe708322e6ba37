"""What Volcano's scheduler makes of its config file."""

import sys
from typing import Any

import yaml

from lab.standins.cluster.process import BOOLEANS, log

ACTIONS = {"enqueue", "allocate", "backfill", "preempt", "reclaim", "shuffle", "gangpreempt", "gangreclaim"}
DEFAULT = "{actions: 'enqueue, allocate, backfill', tiers: [{plugins: [{name: predicates}]}]}"
SWITCHES = ("GPUSharingEnable", "GPUNumberEnable", "VGPUEnable")


class Conf:
    """The config in force. A switch keeps its value until a config names it again."""

    def __init__(self, version: str) -> None:
        self.version = tuple(int(part) for part in version.removeprefix("v").split(".")[:2])
        self.switches = dict.fromkeys(SWITCHES, False)
        self.actions: list[str] = []
        self.plugins: dict[str, dict[str, Any]] = {}
        self._registered: bool | None = None
        self.load(DEFAULT)

    def load(self, text: str) -> None:
        """Take a config, or keep the last one if this one is bad. Exit on switches that exclude each other."""
        try:
            data = yaml.safe_load(text) or {}
            actions = [action.strip() for action in data.get("actions", "").split(",")]
            entries = [plugin for tier in data.get("tiers") or [] for plugin in tier.get("plugins") or []]
            plugins = {plugin.get("name"): dict(plugin.get("arguments") or {}) for plugin in entries}
        except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
            log(f"Scheduler config is invalid, using previous configuration: {error}")
            return
        if unknown := set(actions) - ACTIONS:
            log(f"Scheduler config is invalid, using previous configuration: failed to find Action {min(unknown)}")
            return
        self.actions, self.plugins = actions, plugins
        plugin, prefix = ("deviceshare", "deviceshare") if self.version >= (1, 9) else ("predicates", "predicate")
        if plugin not in plugins:
            return
        for name in SWITCHES:
            value = plugins[plugin].get(f"{prefix}.{name}")
            value = BOOLEANS.get(value, value) if isinstance(value, str) else value
            if isinstance(value, bool):
                self.switches[name] = value
            elif value is not None:
                log(f"Could not parse argument: {value} for key {prefix}.{name} to bool")
        sharing, number, virtual = self.switches.values()
        if sharing and number:
            sys.exit("can not define true in both gpu sharing and gpu number")
        if (sharing or number) and virtual:
            sys.exit("gpu-share and vgpu can't be used together")
        # From 1.14, the kinds of device are registered once, when the plugin first runs.
        if self._registered is None or self.version < (1, 14):
            self._registered = sharing or number or virtual

    @property
    def virtual(self) -> bool:
        """Tell whether pods get shares of vGPU."""
        return bool(self._registered) and self.switches["VGPUEnable"] and "predicates" in self.plugins

    @property
    def shares(self) -> bool:
        """Tell whether pods get a card's index. It is the predicates plugin that hands them out."""
        return bool(self._registered) and self.switches["GPUSharingEnable"] and "predicates" in self.plugins
