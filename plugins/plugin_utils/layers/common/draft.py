"""One host's plan while it is made: its layers, the consent that they need, and what the tasks are handed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Concatenate, ParamSpec, TypeVar, get_args

from ... import classes
from ...kube import marks, nodes, obstacles
from ...kube.snapshot import Snapshot
from ...model import cards as card_kinds
from ...model.layer import AnyLayer, Disturbs, Layer, Step
from ...model.plan import HostPlan, OutageRecord
from ...model.roles import (
    AnyStep,
    CudaLayer,
    DriverLayer,
    JobLayer,
    KubeadmLayer,
    NodeLayer,
    PluginLayer,
    Role,
    RuntimeLayer,
    SchedulerLayer,
    ToolkitLayer,
    VerifyLayer,
)
from ...model.values import Data
from . import durations, packages
from .host import Host
from .target import Target

HOST_LAYERS: tuple[Role, ...] = ("nvidia_driver", "cuda", "container_toolkit", "container_runtime")
LAYERS: tuple[Role, ...] = get_args(Role)

_OfRole = TypeVar("_OfRole", bound=AnyLayer)
_Arguments = ParamSpec("_Arguments")


class Draft:
    """`wanted` names the layers to plan. `drains` says that a playbook of ours runs them, which can drain a node."""

    def __init__(self, host: Host, target: Target | None, wanted: Sequence[Role], drains: bool) -> None:
        self.host, self.target, self.wanted, self.drains = host, target, tuple(wanted), drains
        self.snapshot = target.snapshot if target else None
        self.node = self.snapshot.nodes.get(host.node_name) if self.snapshot else None
        self._fingerprint = marks.fingerprint(self.node)
        self.job: JobLayer = Layer()  # what belongs to no role
        self.nvidia_driver: DriverLayer = Layer()
        self.cuda: CudaLayer = Layer()
        self.container_toolkit: ToolkitLayer = Layer()
        self.container_runtime: RuntimeLayer = Layer()
        self.kubeadm: KubeadmLayer = Layer()
        self.scheduler_policy: SchedulerLayer = Layer()
        self.device_plugin: PluginLayer = Layer()
        self.node_class: NodeLayer = Layer()
        self.verify: VerifyLayer = Layer()
        self.layers: list[AnyLayer] = [self.job, *(getattr(self, role) for role in LAYERS)]
        self.parks = False  # the plugin stops while the node is out of service
        self.record: OutageRecord = {"reason": "being changed; run site.yml to finish"}

    def run(
        self,
        layer: _OfRole,
        planner: Callable[Concatenate[Host, _OfRole, _Arguments], None],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> None:
        """Call a planner if its layer is wanted."""
        if any(getattr(self, role) is layer for role in self.wanted):
            with layer.refusing():
                planner(self.host, layer, *arguments, **keywords)

    @property
    def steps(self) -> list[Step[AnyStep]]:
        return [step for layer in self.layers for step in layer.steps]

    @property
    def unloads(self) -> bool:
        replaced = self.nvidia_driver.has("install", "remove_driver")
        return self.node is not None and replaced and bool(self.host.facts["driver"]["loaded"])

    @property
    def reloads(self) -> bool:
        return self.job.has("reboot", "reset_cards") or self.nvidia_driver.has("install", "load", "reboot")

    @property
    def splits(self) -> bool:
        """Say whether the cards' layout changes, for which nothing may hold them."""
        return self.node_class.has("layout") or self.job.has("undo_layout")

    def finish(self) -> HostPlan:
        host, job = self.host, self.job
        works = [work for layer in self.layers for work in layer.needs_packages]
        disable = packages.mend_sources(host, job) if any(work["install"] or work["remove"] for work in works) else {}
        in_the_way = self._spare_if_vacant()
        self._ask_consent(in_the_way)
        job.refusals += marks.damage(self.node)
        if marks.in_maintenance(self.node) and "maintenance" not in self.record:
            del self.record["reason"]  # the operator's own stays
        member = self.node is not None and host.joined
        drain = member and any(step.disturbs >= Disturbs.PODS for step in self.steps)
        pods = self._foresee_drain(self.snapshot) if drain and self.drains and self.snapshot else {}
        if not self.nvidia_driver.steps:
            self.nvidia_driver.data.setdefault("version", host.facts["driver"]["loaded"])
        frees_cards = self.unloads or (member and self.splits) or job.has("reset_cards")
        holders = host.facts["driver"]["holders"] if frees_cards else []
        parks = member and (self.parks or self.unloads)
        first = [*in_the_way, *(self._ending_through_plugin() if parks else ())]
        uids = {holder["pod"] for holder in holders} | {pod["metadata"]["uid"] for pod in first}
        return {
            "nvidia_driver": {**self.nvidia_driver.data, "steps": self.nvidia_driver.names},
            "cuda": {**self.cuda.data, "steps": self.cuda.names},
            "container_toolkit": {**self.container_toolkit.data, "steps": self.container_toolkit.names},
            "container_runtime": {**self.container_runtime.data, "steps": self.container_runtime.names},
            "kubeadm": {**self.kubeadm.data, "steps": self.kubeadm.names},
            "scheduler_policy": {**self.scheduler_policy.data, "steps": self.scheduler_policy.names},
            "device_plugin": {**self.device_plugin.data, "steps": self.device_plugin.names},
            "node_class": {**self.node_class.data, "steps": self.node_class.names},
            "verify": {**self.verify.data, "steps": self.verify.names},
            "job": {**job.data, "steps": job.names},
            "host": host.name,
            "node": host.node_name,
            "cards": card_kinds.describe(host.class_cards),
            "serving": member if self.target else host.occupied,
            "service": {
                "taint": self.node is not None and (drain or self.verify.has("prove")),
                "drain": drain,
                "park": parks,
                "holders": sorted(uids - {""}),
                "vacant": member and not drain and any(step.if_vacant is not None for step in self.steps),
            },
            "drained_pods": pods,
            "record": self.record,
            "fingerprint": self._fingerprint,
            "container_proof": self.wanted == HOST_LAYERS and not self.drains,
            "in_force": host.taken,
            "package_setup": {"proxy": host.proxy, "disable_sources": disable, "optional_packages": []},
            "installers": {},
            "steps": [{"text": step.text, "disturbs": step.disturbs.name.lower()} for step in self.steps],
            "durations": durations.of_steps(job, self.nvidia_driver, self.cuda, self.kubeadm),
            "refusals": [text for layer in self.layers for text in layer.refusals],
            "notes": [text for layer in self.layers for text in layer.notes],
            "diff": [text for layer in self.layers for text in layer.diff],
            "needs_packages": works,
            "needs_files": [need for layer in self.layers for need in layer.needs_files],
            "needs_programs": [need for layer in self.layers for need in layer.needs_programs],
        }

    def _ending_through_plugin(self) -> list[Data]:
        """Return the pods that must stop before the plugin does, even those that a drain leaves."""
        served = classes.named(marks.class_of(self.node))
        if not (self.snapshot and served and served.serving.ends_through_plugin):
            return []
        return classes.card_holders(self.snapshot.pods_on(self.host.node_name), self.snapshot.fetch)

    def _foresee_drain(self, snapshot: Snapshot) -> dict[str, list[str]]:
        """Refuse whatever would stop it, and name the pods that it would wait for and evict."""
        settings, pods = self.host.settings, obstacles.movable(snapshot.pods_on(self.host.node_name))
        awaited = [pod for pod in pods if settings["gpu_wait_for_jobs"] and obstacles.ends_by_itself(pod)]
        evicted = [pod for pod in pods if pod not in awaited]
        api, deletes_data = obstacles.policy_api(snapshot.version), settings["gpu_delete_emptydir_data"]
        self.job.refusals += map(str, obstacles.find(evicted, lambda: snapshot.budgets, api, deletes_data, True))
        return {"wait for": list(map(nodes.title, awaited)), "evict": list(map(nodes.title, evicted))}

    def _spare_if_vacant(self) -> list[Data]:
        """Lower what a change of isolation disturbs if no pod holds a card. Otherwise return those that do."""
        if not self.snapshot or self.node is None or all(step.if_vacant is None for step in self.steps):
            return []
        driver = self.host.facts["driver"]
        with_cards = [*driver["in_pods"], *(holder["pod"] for holder in driver["holders"])]
        found = classes.card_holders(self.snapshot.pods_on(self.host.node_name), self.snapshot.fetch, with_cards)
        for layer in self.layers if not found else ():
            layer.steps = [
                step if step.if_vacant is None else replace(step, disturbs=step.if_vacant) for step in layer.steps
            ]
        return found

    def _ask_consent(self, in_the_way: list[Data]) -> None:
        host, refuse = self.host, self.job.refuse
        reboot = next((step for step in self.steps if step.disturbs == Disturbs.REBOOT), None)
        if reboot and host.local:
            refuse(f"The plan is to {reboot.text}, but this host is the controller.", "Run from another machine.")
        elif reboot and not host.settings["gpu_allow_reboot"]:
            refuse(f"The plan is to {reboot.text}, but a reboot needs consent.", "Set gpu_allow_reboot=true.")

        disruptive = next((step for step in self.steps if step.disturbs >= Disturbs.PODS), None)
        if not disruptive or not host.occupied:
            return
        if host.joined and host.facts["kubelet"]["active"] and not self.drains:
            refuse(
                f"The plan is to {disruptive.text}. That disturbs the node's pods, and a role does not drain a node.",
                "Run site.yml with gpu_allow_drain=true, or drain the node yourself and stop its kubelet.",
            )
        elif not host.settings["gpu_allow_drain"] and in_the_way and disruptive.if_vacant is not None:
            other_way = (
                f"set gpu_toolkit_isolation={str(not host.settings['gpu_toolkit_isolation']).lower()} to leave it"
            )
            if self.device_plugin.data.get("isolation_begun"):
                other_way = "run again when they have ended"
            refuse(
                f"The plan is to {disruptive.text}. "
                f"That disturbs the pods that hold a card ({', '.join(map(nodes.title, in_the_way))}), "
                "so it needs your consent.",
                f"Set gpu_allow_drain=true, or {other_way}.",
            )
        elif not host.settings["gpu_allow_drain"]:
            refuse(
                f"The plan is to {disruptive.text}. "
                "That disturbs the pods and containers that run here, so it needs your consent.",
                "Set gpu_allow_drain=true.",
            )


def idle(name: str) -> HostPlan:
    """The plan of a host that the run has no work for, and may not have read."""
    return {
        "nvidia_driver": {"steps": []},
        "cuda": {"steps": []},
        "container_toolkit": {"steps": []},
        "container_runtime": {"steps": []},
        "kubeadm": {"steps": []},
        "scheduler_policy": {"steps": []},
        "device_plugin": {"steps": []},
        "node_class": {"steps": []},
        "verify": {"steps": []},
        "job": {"steps": []},
        "host": name,
        "node": "",
        "cards": "",
        "serving": False,
        "service": {"taint": False, "drain": False, "park": False, "holders": [], "vacant": False},
        "drained_pods": {},
        "record": {},
        "fingerprint": "",
        "container_proof": False,
        "in_force": {},
        "package_setup": {"proxy": {}, "disable_sources": {}, "optional_packages": []},
        "installers": {},
        "steps": [],
        "durations": {},
        "refusals": [],
        "notes": [],
        "diff": [],
        "needs_packages": [],
        "needs_files": [],
        "needs_programs": [],
    }
