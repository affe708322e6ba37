"""One host's plan while it is made: its layers, the consent that they need, and what the tasks are handed."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from .. import marks
from ..cluster import nodes, obstacles, occupancy
from ..cluster.snapshot import Snapshot
from ..values import Data
from . import packages
from .driver import state
from .model import Disturbs, Host, Layer, Step
from .target import Target

HOST_LAYERS = ("nvidia_driver", "cuda", "container_toolkit", "container_runtime")
LAYERS = (*HOST_LAYERS, "kubeadm", "scheduler_policy", "device_plugin", "node_class", "verify")
_LISTS = ("refusals", "notes", "diff", "needs_packages", "needs_files", "needs_programs")


class Draft:
    """`wanted` names the layers to plan. `drains` says that a playbook of ours runs them, which can drain a node."""

    def __init__(self, host: Host, target: Target | None, wanted: Sequence[str], drains: bool) -> None:
        self.host, self.target, self.wanted, self.drains = host, target, tuple(wanted), drains
        self.snapshot = target.snapshot if target else None
        self.node = self.snapshot.nodes.get(host.node_name) if self.snapshot else None
        self._fingerprint = marks.fingerprint(self.node)
        self.job = Layer()  # what belongs to no role
        self.layers = {name: Layer() for name in LAYERS}
        self.parks = False  # the plugin stops while the node is out of service
        self.record: Data = {"reason": "being changed; run site.yml to finish"}  # for the Node, meanwhile

    def run(self, name: str, planner: Callable[..., None], *arguments: object) -> None:
        if name in self.wanted:
            with self.layers[name].refusing():
                planner(self.host, self.layers[name], *arguments)

    @property
    def steps(self) -> list[Step]:
        return [step for layer in (self.job, *self.layers.values()) for step in layer.steps]

    @property
    def unloads(self) -> bool:
        driver = self.layers["nvidia_driver"]
        replaced = driver.has("install") or driver.has("remove")
        return self.node is not None and replaced and bool(self.host.facts["driver"]["loaded"])

    @property
    def reloads(self) -> bool:
        return self.job.has("reboot") or any(map(self.layers["nvidia_driver"].has, ("install", "load", "reboot")))

    @property
    def splits(self) -> bool:
        """Say whether the cards' layout changes, for which nothing may hold them."""
        return self.layers["node_class"].has("layout") or self.job.has("join_cards")

    def finish(self) -> Data:
        host, job, layers = self.host, self.job, self.layers
        works = [work for layer in (job, *layers.values()) for work in layer.needs_packages]
        disable = packages.mend_sources(host, job) if any(work["install"] or work["remove"] for work in works) else {}
        in_the_way = self._spare_if_vacant()
        self._ask_consent(in_the_way)
        job.refusals += marks.damage(self.node)
        if marks.in_maintenance(self.node) and "maintenance" not in self.record:
            del self.record["reason"]  # the operator's own stays
        member = self.node is not None and host.joined
        drain = member and any(step.disturbs >= Disturbs.PODS for step in self.steps)
        pods = self._foresee_drain(self.snapshot) if drain and self.drains and self.snapshot else {}
        if not layers["nvidia_driver"].steps:
            layers["nvidia_driver"].data.setdefault("version", host.facts["driver"]["loaded"])
        holders = host.facts["driver"]["holders"] if self.unloads or (member and self.splits) else []
        uids = {holder["pod"] for holder in holders} | {pod["metadata"]["uid"] for pod in in_the_way}
        return {
            **{name: summary(layer) for name, layer in {**layers, "job": job}.items()},
            "node": host.node_name,
            "cards": state.describe_cards(host.class_cards),
            "serving": member if self.target else host.occupied,
            "service": {
                "taint": self.node is not None and (drain or layers["verify"].has("prove")),
                "drain": drain,
                "park": member and (self.parks or self.unloads),
                "holders": sorted(uids - {""}),
                "vacant": member and not drain and any(step.if_vacant is not None for step in self.steps),
            },
            "drained_pods": pods,
            "record": self.record,
            "fingerprint": self._fingerprint,
            "container_proof": self.wanted == HOST_LAYERS,
            "proxy": host.proxy,
            "in_force": host.taken,
            "disable_sources": disable,
            "steps": [{"text": step.text, "disturbs": step.disturbs.name.lower()} for step in self.steps],
            **{key: [item for layer in (job, *layers.values()) for item in getattr(layer, key)] for key in _LISTS},
        }

    def _foresee_drain(self, snapshot: Snapshot) -> Data:
        """Refuse whatever would stop it, and name the pods that it would wait for and evict."""
        settings, pods = self.host.settings, obstacles.movable(snapshot.pods_on(self.host.node_name))
        awaited = [pod for pod in pods if settings["wait_for_jobs"] and obstacles.ends_by_itself(pod)]
        evicted = [pod for pod in pods if pod not in awaited]
        api, deletes_data = obstacles.policy_api(snapshot.version), settings["delete_emptydir_data"]
        self.job.refusals += map(str, obstacles.find(evicted, lambda: snapshot.budgets, api, deletes_data, True))
        return {"wait for": list(map(nodes.title, awaited)), "evict": list(map(nodes.title, evicted))}

    def _spare_if_vacant(self) -> list[Data]:
        """Lower what a change of isolation disturbs if no pod holds a card. Otherwise return those that do."""
        if not self.snapshot or self.node is None or all(step.if_vacant is None for step in self.steps):
            return []
        driver = self.host.facts["driver"]
        with_cards = [*driver["in_pods"], *(holder["pod"] for holder in driver["holders"])]
        found = occupancy.holders(self.snapshot.pods_on(self.host.node_name), with_cards)
        for layer in (self.job, *self.layers.values()) if not found else ():
            layer.steps = [
                step if step.if_vacant is None else replace(step, disturbs=step.if_vacant) for step in layer.steps
            ]
        return found

    def _ask_consent(self, in_the_way: list[Data]) -> None:
        host, refuse = self.host, self.job.refuse
        reboot = next((step for step in self.steps if step.disturbs == Disturbs.REBOOT), None)
        if reboot and host.local:
            refuse(f"The plan is to {reboot.text}, but this host is the controller.", "Run from another machine.")
        elif reboot and not host.settings["allow_reboot"]:
            refuse(f"The plan is to {reboot.text}, but a reboot needs consent.", "Set gpu_allow_reboot=true.")

        disruptive = next((step for step in self.steps if step.disturbs >= Disturbs.PODS), None)
        if not disruptive or not host.occupied:
            return
        if host.joined and host.facts["kubelet"]["active"] and not self.drains:
            refuse(
                f"To {disruptive.text} disturbs the node's pods, and only site.yml drains a node.",
                "Run site.yml with gpu_allow_drain=true, or drain the node yourself and stop its kubelet.",
            )
        elif not host.settings["allow_drain"] and in_the_way and disruptive.if_vacant is not None:
            other_way = f"set gpu_toolkit_isolation={str(not host.settings['toolkit_isolation']).lower()} to leave it"
            if self.layers["device_plugin"].data.get("isolation_begun"):
                other_way = "run again when they have ended"
            refuse(
                f"To {disruptive.text} disturbs the pods that hold a card ({', '.join(map(nodes.title, in_the_way))}), "
                "which needs consent.",
                f"Set gpu_allow_drain=true, or {other_way}.",
            )
        elif not host.settings["allow_drain"]:
            refuse(
                f"To {disruptive.text} disturbs the pods and containers that run here, which needs consent.",
                "Set gpu_allow_drain=true.",
            )


def summary(layer: Layer) -> Data:
    return {**layer.data, "steps": [step.action for step in layer.steps]}


def idle() -> Data:
    """The plan of a host that the run has no work for."""
    empty: Data = {name: [] for name in ("steps", *_LISTS)}
    return {"node": None, "container_proof": False, **{name: {"steps": []} for name in (*LAYERS, "job")}, **empty}
