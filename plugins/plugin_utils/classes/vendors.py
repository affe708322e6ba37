"""What the classes share whose cards are not NVIDIA's: the kernel drives them, and a pod gets their device files."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from ..kube import manifests
from ..kube.manifests import NAMESPACE
from ..model.errors import FleetError
from ..model.facts import Card, Facts
from ..model.settings import SettingName
from ..model.values import Data
from . import workloads
from .base import Leftovers, NodeClass, NodeContext, Plugin, Proof
from .makers import Maker

# It opens each device, which fails if the driver can't serve it.
_PROOF = Proof(command=("sh", "-c", 'for each in /dev/dri/renderD*; do true <"$each" && echo "$each"; done'))


@dataclass(frozen=True)
class KernelDriven(Maker):
    pci_id: str = ""
    by_driver: dict[str, str] = field(default_factory=dict)  # the resource of a card that is bound to each

    def cards(self, facts: Facts, left_out: Collection[str]) -> list[Card]:
        """Those that are its driver's or nobody's. One that is split into virtual functions is not handed out."""
        return [
            {
                **card,
                "model": f"{self.name} {self.pci_id}:{card['device']}",
                "architecture": card["driver"] or "unbound",
            }
            for card in facts["other_cards"]
            if card["vendor"] == self.pci_id and card["driver"] in ("", *self.by_driver) and not card["functions"]
        ]

    def resources(self, cards: list[Card]) -> dict[str, int]:
        return dict(Counter(self.by_driver[card["driver"]] for card in cards if card["driver"]))

    def faults(self, cards: list[Card]) -> dict[str, FleetError]:
        drivers, found = " or ".join(self.by_driver), {}
        if not cards:
            found["pci"] = FleetError(
                f"This host has no {self.name} card that {drivers} could drive.",
                "Check its gpu_class, and that the card is seated and powered.",
            )
        if lost := [card["address"] for card in cards if card["lost"]]:
            found["pci"] = FleetError(
                f"The card at {', '.join(lost)} has fallen off the bus.", "Power the host off and on."
            )
        if unbound := [card["address"] for card in cards if not card["driver"]]:
            found["module"] = FleetError(
                f"The {self.name} card at {', '.join(unbound)} is not bound to {drivers}.",
                "Look in dmesg for missing firmware, and for a blacklist or nomodeset. A new card may need a newer "
                "kernel. Bind one that is not for pods to vfio-pci.",
            )
        return found


def node_class(
    name: str,
    maker: KernelDriven,
    image: SettingName,
    container: Data,
    volumes: list[Data],
    misfits: Callable[[NodeContext], list[FleetError]] = lambda context: [],
    leftovers: Leftovers | None = None,
) -> NodeClass:

    daemon_set = workloads.name_of(name)

    def plugin(context: NodeContext) -> Plugin:
        main = {
            "name": "plugin",
            "image": context.image(image, daemon_set),
            **container,
            "volumeMounts": [*manifests.mounts(sockets=workloads.SOCKETS), *container["volumeMounts"]],
        }
        pod = {
            "automountServiceAccountToken": False,
            "nodeSelector": workloads.selector(name),
            "containers": [main],
            "volumes": [workloads.SOCKETS_VOLUME, *volumes],
        }
        return Plugin([daemon_set], [manifests.daemon_set(daemon_set, NAMESPACE, workloads.plugin_labels(name), pod)])

    return NodeClass(
        name=name,
        also_labelled={},
        plugin=plugin,
        maker=maker,
        registers=tuple(maker.by_driver.values()),
        misfits=lambda context: [*maker.faults(context.cards).values(), *misfits(context)],
        proof=_PROOF,
        leftovers=leftovers or Leftovers(),
    )
