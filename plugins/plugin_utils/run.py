"""What a run knows so far, read from the inventory and from the results that its earlier tasks registered.

`__gpu_seen` is a host's observation, and `__gpu_outside` those of hosts that are not in the run. Both hold secrets,
and are registered under no_log. `__gpu_fleet` is the plan of the run, and `__gpu_plan` one host's part of it.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from .cluster import credentials
from .cluster.nodes import internal_addresses
from .errors import FleetError
from .plan import extenders, jobs
from .plan.model import Host
from .plan.target import is_half_founded
from .values import Data, dig, plain

CONTROL_PLANES = "kube_control_plane"
WORKERS = "kube_node"


class Run:
    def __init__(self, variables: Mapping[str, Any]) -> None:
        self.variables = variables
        self.control_planes: list[str] = plain(variables["groups"].get(CONTROL_PLANES, []))
        self.workers: list[str] = plain(variables["groups"].get(WORKERS, []))
        self.inventory = list(dict.fromkeys(self.control_planes + self.workers))
        self.job: str = plain(variables.get("__gpu_job", ""))

    def result(self, name: str, variable: str) -> Data:
        return dict(plain(self.variables["hostvars"][name].get(variable) or {}))

    def own(self, variable: str) -> Data:
        return dict(plain(self.variables.get(variable) or {}))

    def host(self, name: str, observation: Data) -> Host:
        return Host(
            name,
            observation["settings"],
            observation["facts"],
            observation["secrets"],
            control_plane=name in self.control_planes,
            worker=name in self.workers,
            local=observation["local"],
        )

    @cached_property
    def observed(self) -> list[str]:
        """Name the hosts of this batch that were just read. One that a `when:` skipped may have an older reading."""
        hosts, task = self.variables["hostvars"], self.variables["__gpu_seen"]["task"]
        batch = plain(self.variables["ansible_play_batch"])
        return [name for name in batch if dig(hosts[name].get("__gpu_seen"), "task") == task]

    @cached_property
    def observations(self) -> dict[str, Data]:
        """Those of this play's hosts that the run is for. Under `serial`, each batch is a run of its own."""
        everyone = {name: self.result(name, "__gpu_seen") for name in self.observed}
        return {name: seen for name, seen in everyone.items() if not seen["passed_over"]}

    @cached_property
    def bystanders(self) -> list[Host]:
        """The control planes of this play that a class's playbook is not for, and those beyond it that a job needs."""
        names = [name for name in self.observed if name in self.control_planes]
        seen = {name: self.result(name, "__gpu_seen") for name in names if name not in self.observations}
        beyond = {name: self.outside_observations.get(name, {}) for name in self._schedulers_beyond()}
        return [
            replace(self.host(name, each), outside=name in beyond)
            for name, each in {**seen, **beyond}.items()
            if "facts" in each and not (name in beyond and each["problems"])
        ]

    def _schedulers_beyond(self) -> list[str]:
        job = jobs.ALL.get(self.job)
        settings = [seen["settings"] for seen in self.observations.values()]
        named = [name for each in settings for name in (each["new_class"], *each["remove_classes"]) if name]
        if not job or not job.reaches_schedulers or not extenders.of_classes(named):
            return []
        return [name for name in self.control_planes if name not in self.observations]

    @property
    def misspelt(self) -> dict[str, dict[str, str]]:
        """For each host, one of which a class's playbook may have passed over for just that reason."""
        hosts = self.variables["hostvars"]
        return {name: plain(hosts[name]["__gpu_seen"]["misspelt"]) for name in self.observed}

    def seen(self, name: str) -> Data:
        return self.outside_observations.get(name) or self.result(name, "__gpu_seen")

    @cached_property
    def outside_observations(self) -> dict[str, Data]:
        return {result["item"]: result for result in self.own("__gpu_outside").get("results", [])}

    def guess_node(self, name: str, nodes: dict[str, Data]) -> str:
        """Name the Node of a host that can't be asked, by its name or address."""
        known = {name.lower(), plain(self.variables["hostvars"][name].get("ansible_host"))}
        for key, node in nodes.items():
            if known & {key, key.partition(".")[0], *internal_addresses(node)}:
                return key
        return name

    def credential_settings(self) -> Data:
        keys = ("kubeconfig", "kubeconfig_context")
        named = {tuple(seen["settings"][key] for key in keys) for seen in self.observations.values()}
        named = {pair for pair in named if pair[0]}
        if len(named) > 1:
            raise FleetError(
                "The hosts of this run differ in gpu_kubeconfig or its context.", "Run one cluster at a time."
            )
        return dict(zip(keys, named.pop() if named else (None, None), strict=True))

    def outsiders(self) -> list[str]:
        """Name the hosts beyond the run that must be read."""
        return list(dict.fromkeys([*self._witnesses(), *self._schedulers_beyond()]))

    def _witnesses(self) -> list[str]:
        """Those that may have a kubeconfig, or show that there is a cluster."""
        named = any(seen["settings"]["kubeconfig"] for seen in self.observations.values())
        if not self.observations or credentials.is_given({"kubeconfig": named}, os.environ):
            return []
        for name in self.control_planes:
            seen = self.observations.get(name, {})
            if "facts" in seen and seen["secrets"]["admin_conf"] and not is_half_founded(self.host(name, seen)):
                return []
        may_found = bool(self.control_planes) and self.control_planes[0] in self.observations
        return [
            name for name in (self.inventory if may_found else self.control_planes) if name not in self.observations
        ]

    def credential(self, source: Data) -> credentials.Credential:
        """`source` is the plan's word on which credential to use: the settings, or a control plane's name."""
        name = source.get("host")
        if name is None:
            return credentials.given(source, os.environ)
        seen = self.seen(name)
        if not seen["secrets"]["admin_conf"]:
            raise FleetError(f"There is no cluster, since {name} could not create it.", "Mend that and run again.")
        address = plain(self.variables["hostvars"][name].get("ansible_host")) or name
        return credentials.from_control_plane(name, address, seen["secrets"]["admin_conf"])
