"""What a run knows so far. Nothing else reads hostvars, or a variable that an earlier task registered.

A task hands an action its part of the plan as arguments. What may hold secrets must be in no argument, and is read
here: `__gpu_seen`, a host's observation with its settings; `__gpu_outside` and `__gpu_key_source`, those of other
hosts; and the credential. So are the plans of other hosts, the settings that a plan puts in force, and `__gpu_closed`,
the outcome of each host's quarantine.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, cast

from ..cluster import credentials
from ..kube.nodes import internal_addresses
from ..layers.common import draft
from ..layers.common.host import Host
from ..layers.kubeadm.new_cluster import is_half_founded
from ..layers.scheduler_policy import extenders
from ..model.errors import FleetError
from ..model.plan import CredentialSource, FleetPlan, HostPlan, JobName, Observation
from ..model.settings import Settings
from ..model.values import Data, plain
from . import jobs

CONTROL_PLANES = "kube_control_plane"
WORKERS = "kube_node"

Stage = Literal["checked", "new", "relabelled", "serving", "agents", "batches", "quarantine", "sick", "control_planes"]


class Run:
    def __init__(self, variables: Mapping[str, Any], job: JobName = "") -> None:
        self._variables, self.job = variables, job
        self.control_planes: list[str] = plain(variables["groups"].get(CONTROL_PLANES, []))
        self.workers: list[str] = plain(variables["groups"].get(WORKERS, []))
        self.inventory = list(dict.fromkeys(self.control_planes + self.workers))

    def _own(self, variable: str) -> Any:
        return plain(self._variables.get(variable) or {})

    def variable(self, host: str, name: str) -> Any:
        return plain(self._variables["hostvars"][host].get(name))

    def _registered(self, host: str, name: str) -> Any:
        """A task's result holds no template, and looking for one in every string takes longer than planning does."""
        return self._variables["hostvars"].raw_get(host).get(name) or {}

    @property
    def limit(self) -> str:
        return str(self._variables.get("ansible_limit") or "")

    @property
    def tags(self) -> tuple[list[str], list[str]]:
        """Those of --tags, and those of --skip-tags."""
        return list(self._own("ansible_run_tags")) or ["all"], list(self._own("ansible_skip_tags"))

    @property
    def groups(self) -> dict[str, list[str]]:
        return dict(self._own("groups"))

    @property
    def in_play(self) -> list[str]:
        return list(self._own("ansible_play_hosts_all"))

    @property
    def not_failed(self) -> list[str]:
        return list(self._own("ansible_play_hosts"))

    @property
    def inventory_sources(self) -> list[str]:
        return list(self._own("ansible_inventory_sources"))

    @property
    def approved_plan(self) -> Data:
        """As an earlier job published it. As an argument, its text would be taken for a template."""
        return self._own("gpufleet_plan")

    @property
    def own_observation(self) -> Observation:
        return cast(Observation, self._own("__gpu_seen"))

    @property
    def fleet(self) -> FleetPlan:
        """The whole run's plan. As an argument, each string of each host's part would be searched for templates."""
        return cast(FleetPlan, self._own("__gpu_fleet"))

    @property
    def key_source(self) -> Observation:
        return cast(Observation, self._own("__gpu_key_source"))

    def in_force(self, host: str | None = None) -> Settings:
        """Return the settings that the plan of another host, or else of this one, puts in force."""
        plan = self._variables["__gpu_fleet"]["hosts"][host] if host else self._variables.get("__gpu_plan", {})
        return cast(Settings, plain(plan.get("in_force", {})))

    def checked_plan(self, host: str) -> HostPlan:
        """Return a host's plan with what its own checks have found. That of a host that dropped out is empty."""
        found = plain(self._registered(host, "__gpu_plan"))
        return cast(HostPlan, found) if "refusals" in found else draft.idle(host)

    @cached_property
    def _of_each_host(self) -> list[Mapping[str, Any]]:
        names = {*self.inventory, *self._variables["groups"]["all"]} if "hostvars" in self._variables else ()
        return [self._variables["hostvars"].raw_get(name) for name in names]

    def _latest(self, variable: str) -> Any:
        """A play's own keywords see no host's variables. A host that was lost keeps those of an earlier playbook."""
        found = (each[variable] for each in self._of_each_host if variable in each)
        return max(found, key=lambda result: result.get("time", 0), default={})

    def stage(self, name: Stage) -> Any:
        fleet = self._latest("__gpu_fleet")
        found = plain(fleet.get(name))
        if found and name in ("serving", "sick"):
            closed = plain(fleet.get("quarantine", []))
            well = {host for host in closed if self._registered(host, "__gpu_closed").get("well")}
            return [host for host in found if host not in well]
        return found

    @property
    def passed_over(self) -> bool:
        """Say whether the run's tags are all for the user's own plays."""
        return bool(self._latest("__gpu_tags").get("passed_over"))

    def host(self, name: str, observation: Observation) -> Host:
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
    def observed(self) -> dict[str, Observation]:
        """The hosts of this batch that were just read. One that a `when:` skipped may have an older reading."""
        task = self._variables["__gpu_seen"]["task"]
        batch = {name: self._observation(name) for name in plain(self._variables["ansible_play_batch"])}
        return {name: seen for name, seen in batch.items() if seen.get("task") == task}

    @cached_property
    def observations(self) -> dict[str, Observation]:
        """Those of this play's hosts that the run is for. Under `serial`, each batch is a run of its own."""
        return {name: seen for name, seen in self.observed.items() if not seen["passed_over"]}

    @cached_property
    def other_control_planes(self) -> list[Host]:
        """The control planes of this play that a class's playbook is not for, and those beyond it that a job needs."""
        names = [name for name in self.observed if name in self.control_planes]
        seen = {name: self.observed[name] for name in names if name not in self.observations}
        beyond = {name: self.outside_observations.get(name, {}) for name in self._schedulers_beyond()}
        return [
            replace(self.host(name, each), outside=name in beyond)
            for name, each in {**seen, **beyond}.items()
            if "facts" in each and not (name in beyond and each["problems"])
        ]

    def _schedulers_beyond(self) -> list[str]:
        job = jobs.ALL.get(self.job)
        settings = [seen["settings"] for seen in self.observations.values()]
        named = [name for each in settings for name in (each["gpu_new_class"], *each["gpu_remove_classes"]) if name]
        if not job or not job.reaches_schedulers or not extenders.of_classes(named):
            return []
        return [name for name in self.control_planes if name not in self.observations]

    @property
    def misspelt(self) -> dict[str, dict[str, str]]:
        """For each host, one of which a class's playbook may have passed over for just that reason."""
        return {name: seen["misspelt"] for name, seen in self.observed.items() if seen["misspelt"]}

    def _observation(self, name: str) -> Observation:
        return cast(Observation, plain(self._registered(name, "__gpu_seen")))

    def seen(self, name: str) -> Observation:
        return self.outside_observations.get(name) or self._observation(name)

    @cached_property
    def outside_observations(self) -> dict[str, Observation]:
        return {result["item"]: result for result in self._own("__gpu_outside").get("results", [])}

    def aliases(self, name: str) -> list[str]:
        return list(filter(None, [name.lower(), self.variable(name, "ansible_host")]))

    def possible_nodes(self, name: str, nodes: Mapping[str, Data]) -> list[str]:
        """Name the Nodes that may be a host that can't be asked, by its name or address."""
        known = set(self.aliases(name))
        return [key for key, node in nodes.items() if known & {key, key.partition(".")[0], *internal_addresses(node)}]

    def guess_node(self, name: str, nodes: Mapping[str, Data]) -> str:
        return next(iter(self.possible_nodes(name, nodes)), name)

    def credential_settings(self) -> CredentialSource:
        everyone = (seen["settings"] for seen in self.observations.values())
        named = {
            (each["gpu_kubeconfig"], each["gpu_kubeconfig_context"]) for each in everyone if each["gpu_kubeconfig"]
        }
        if len(named) > 1:
            raise FleetError(
                "The hosts of this run differ in gpu_kubeconfig or its context.", "Run one cluster at a time."
            )
        path, context = named.pop() if named else (None, None)
        return {"gpu_kubeconfig": path, "gpu_kubeconfig_context": context}

    def outsiders(self) -> list[str]:
        """Name the hosts beyond the run that must be read."""
        loses_one = self.job == "remove_node" and not self.observations.keys().isdisjoint(self.control_planes)
        staying = [name for name in self.control_planes if loses_one and name not in self.observations]
        return list(dict.fromkeys([*self._witnesses(), *self._schedulers_beyond(), *staying]))

    def _witnesses(self) -> list[str]:
        """Those that may have a kubeconfig, or show that there is a cluster."""
        named = next(filter(None, (seen["settings"]["gpu_kubeconfig"] for seen in self.observations.values())), None)
        if not self.observations or credentials.is_given({"gpu_kubeconfig": named}, os.environ):
            return []
        for name in self.control_planes:
            seen = self.observations.get(name, {})
            if "facts" in seen and seen["secrets"]["admin_conf"] and not is_half_founded(self.host(name, seen)):
                return []
        may_found = bool(self.control_planes) and self.control_planes[0] in self.observations
        return [
            name for name in (self.inventory if may_found else self.control_planes) if name not in self.observations
        ]

    def credential(self, source: CredentialSource | None = None) -> credentials.Credential:
        """By default it is the one that the run was planned with."""
        source = (
            cast(CredentialSource, plain(self._variables["__gpu_fleet"]["credential"])) if source is None else source
        )
        name = source.get("host")
        if name is None:
            return credentials.given(source, os.environ)
        seen = self.seen(name)
        if not seen["secrets"]["admin_conf"]:
            raise FleetError(f"There is no cluster, since {name} could not create it.", "Mend that and run again.")
        address = self.variable(name, "ansible_host") or name
        return credentials.from_control_plane(name, address, seen["secrets"]["admin_conf"])
