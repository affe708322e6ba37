"""What the classes share whose cards are not NVIDIA's: the kernel drives them, and a pod gets their device files."""

from collections.abc import Callable

from ..config import manifests
from ..errors import FleetError
from ..values import Data
from . import workloads
from .base import NAMESPACE, Leftovers, NodeClass, Plugin, Proof, Site, Vendor

# It opens each device, which fails if the driver can't serve it.
_PROOF = Proof(command=("sh", "-c", 'for each in /dev/dri/renderD*; do true <"$each" && echo "$each"; done'))


def faults(vendor: Vendor, cards: list[Data]) -> dict[str, FleetError]:
    """Say what is wrong with the cards, under the name of the layer."""
    drivers, found = " or ".join(vendor.resources), {}
    if not cards:
        found["pci"] = FleetError(
            f"This host has no {vendor.name} card that {drivers} could drive.",
            "Check its gpu_class, and that the card is seated and powered.",
        )
    if lost := [card["address"] for card in cards if card["lost"]]:
        found["pci"] = FleetError(
            f"The card at {', '.join(lost)} has fallen off the bus.", "Power the host off and on."
        )
    if unbound := [card["address"] for card in cards if not card["driver"]]:
        found["module"] = FleetError(
            f"The {vendor.name} card at {', '.join(unbound)} is not bound to {drivers}.",
            "Look in dmesg for missing firmware, and for a blacklist or nomodeset. A new card may need a newer "
            "kernel. Bind one that is not for pods to vfio-pci.",
        )
    return found


def node_class(
    name: str,
    vendor: Vendor,
    container: Data,
    volumes: list[Data],
    misfits: Callable[[Site], list[FleetError]] = lambda site: [],
    leftovers: Leftovers | None = None,
) -> NodeClass:
    """The image is the setting NAME_plugin_image."""
    daemon_set = workloads.name_of(name)

    def plugin(site: Site) -> Plugin:
        main = {
            "name": "plugin",
            "image": site.image(f"{name}_plugin_image", daemon_set),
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
        vendor=vendor,
        misfits=lambda site: [*faults(vendor, site.cards).values(), *misfits(site)],
        proof=_PROOF,
        leftovers=leftovers or Leftovers(),
    )
