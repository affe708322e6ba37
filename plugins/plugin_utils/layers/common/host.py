"""What planners take: one host's settings and facts."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

from ....module_utils import store
from ... import classes
from ...classes.base import NodeClass
from ...classes.makers import NVIDIA, Maker
from ...kube import certificates
from ...model import cards as card_kinds
from ...model.errors import FleetError
from ...model.facts import Card, Facts, Gpu, Secrets
from ...model.layer import OURS, Disturbs
from ...model.settings import Settings
from ...model.values import Data, read_record


@dataclass(frozen=True)
class Host:
    """One observed host."""

    name: str
    settings: Settings
    facts: Facts
    secrets: Secrets
    control_plane: bool = False
    worker: bool = True
    local: bool = False  # it is the controller
    outside: bool = False  # --limit leaves it out, and only its scheduler may change
    # The settings that come from the cluster or the playbook.
    taken: Settings = field(default_factory=lambda: cast(Settings, {}))
    inventory_class: str | None = None  # where switch_class.yml gives it another

    def taking(self, values: Settings) -> "Host":
        return replace(self, settings={**self.settings, **values}, taken={**self.taken, **values})

    @property
    def node_class(self) -> NodeClass | None:
        return classes.named(self.settings["gpu_class"])

    @property
    def joined(self) -> bool:
        return bool(self.facts["kubelet"]["joined"])

    @property
    def kubelet_root(self) -> str:
        return self.facts["kubelet"]["flags"].get("root-dir", "/var/lib/kubelet")

    @property
    def joined_by_us(self) -> bool:
        kubelet = self.facts["kubelet"]
        return bool(self.record(store.JOIN_RECORD) or kubelet["record"]) and not kubelet["kubespray"]

    @property
    def for_kubelet(self) -> bool:
        return self.joined or self.control_plane or self.worker

    def record(self, path: str) -> Data:
        """Read one of our records on the host, which is empty if it is not there."""
        text = self.facts["own_files"].get(path)
        remedy = "Restore it, or delete it. What it tells of then counts as your own, and is never removed for you."
        return {} if text is None else read_record(text, store.SHAPES[path], f"{path} on {self.name}", remedy)

    def wrote(self, path: str) -> bool:
        return str(self.facts["own_files"].get(path, "")).startswith(OURS)

    @cached_property
    def left_out(self) -> dict[str, str]:
        return card_kinds.left_out(self.facts, self.settings["gpu_ignore_cards"])

    @property
    def cards(self) -> list[Card]:
        """NVIDIA's cards that are to compute."""
        return NVIDIA.cards(self.facts, self.left_out)

    @property
    def gpus(self) -> list[Gpu]:
        """Those cards, as nvidia-smi lists them."""
        gpus = self.facts["driver"]["smi"]["gpus"]
        others = [card_kinds.listed_as(address, gpus) for address in self.left_out]
        return [gpu for gpu in gpus if gpu not in others]

    @property
    def has_nvswitch(self) -> bool:
        return bool(self.facts["nvswitches"] or self.facts["switch_bridges"])

    @property
    def maker(self) -> Maker:
        """Of its class's cards. A host without a class is looked at for NVIDIA's."""
        return self.node_class.maker if self.node_class else NVIDIA

    @property
    def class_cards(self) -> list[Card]:
        return self.maker.cards(self.facts, self.left_out)

    @cached_property
    def node_name(self) -> str:
        """A joined host is who its certificate says. Any other gets the name that kubelet would choose."""
        kubelet = self.facts["kubelet"]
        chosen = kubelet["flags"].get("hostname-override") or self.facts["system"]["hostname"]
        try:
            certified = certificates.node_name(kubelet["certificate"])
        except FleetError:
            certified = ""  # refused by the membership planner
        return certified or str(chosen).strip().lower()

    @property
    def reload_disturbs(self) -> Disturbs:
        """Package scripts run `systemctl daemon-reload`, which can cut running containers off from their GPUs."""
        driver = self.facts["driver"]
        in_containers = driver["in_containers"] or any(holder["place"] != "host" for holder in driver["holders"])
        return Disturbs.PODS if in_containers else Disturbs.NOTHING

    @property
    def occupied(self) -> bool:
        """Say whether anybody's work may be running here."""
        docker = self.facts["runtime"]["docker"]["loaded"]
        return self.joined or self.reload_disturbs == Disturbs.PODS or bool(docker and docker["running"])

    @property
    def proxy(self) -> dict[str, str]:
        """The environment for whatever fetches from outside. Programs differ in the letter case that they read."""
        url = self.settings["gpu_http_proxy"]
        direct = ",".join(["localhost", "127.0.0.1", *self.settings["gpu_no_proxy"]])
        lower = {"http_proxy": url, "https_proxy": url, "no_proxy": direct} if url else {}
        return {**lower, **{name.upper(): value for name, value in lower.items()}}
