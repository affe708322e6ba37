"""The labels that NVIDIA's GPU Feature Discovery would give a node, worked out from the host's facts."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from ...classes.base import NodeClass
from ...kube import marks
from ...model import cards as card_kinds
from ...model.facts import Card, Features, Gpu
from ...model.values import Data, dig, numbers
from ..common.host import Host

Labels = dict[str, str]

STEP = "update the labels that describe the node's cards"
# Either draws NVIDIA's own DaemonSets onto the node.
PRESENT = {"nvidia.com/gpu.present": "true", "feature.node.kubernetes.io/pci-10de.present": "true"}

_PREFIX = "nvidia.com/"
_MPS = _PREFIX + "mps.capable"
# From each compute capability on.
_FAMILIES = {
    (14,): "undefined",
    (13,): "rubin",
    (12,): "blackwell",
    (11,): "undefined",
    (10,): "blackwell",
    (9,): "hopper",
    (8, 9): "ada-lovelace",
    (8,): "ampere",
    (7, 5): "turing",
    (7,): "volta",
    (6,): "pascal",
    (5,): "maxwell",
    (3,): "kepler",
}
# nvidia-smi does not tell it before driver 510. The models of the two oldest families differ in their minor.
_CAPABILITIES = {"Kepler": "3", "Maxwell": "5", "Pascal": "6.1", "Volta": "7.0", "Turing": "7.5", "Ampere": "8.6"}
_BY_DEVICE = {"15f": "6.0", "20": "8.0", "102d": "3.7"}  # P100, A100 and A30, K80


def _word(text: str) -> str:
    return "-".join(re.sub(r"[^\w. -]", "", text, flags=re.ASCII).split())


def _under(name: str, values: Labels) -> Labels:
    return {f"{name}.{key}": value for key, value in values.items()}


def _parts(names: Iterable[str], version: str) -> Labels:
    return dict(zip(names, version.split("."), strict=False)) if version else {}


def _versions(driver: str, cuda: str) -> Labels:
    """Each has an older name too, by which people still select."""
    return {
        **_under("cuda.driver", _parts(("major", "minor", "rev"), driver + ".")),
        **_under("cuda.driver-version", {**_parts(("major", "minor", "revision"), driver + "."), "full": driver}),
        **_under("cuda.runtime", _parts(("major", "minor"), cuda)),
        **_under("cuda.runtime-version", {**_parts(("major", "minor"), cuda), "full": cuda} if cuda else {}),
    }


def _capability(card: Card, gpu: Gpu) -> str:
    if numbers(told := gpu.get("capability", "")):
        return told
    own = (each for start, each in _BY_DEVICE.items() if card["device"].startswith(start))
    return next(own, _CAPABILITIES.get(card["architecture"], ""))


def _model(host: Host, node_class: NodeClass, listed: list[tuple[Card, Gpu]]) -> Labels:
    """Of several models NVIDIA's program describes any one. Here it is the commonest."""
    name, count = Counter(gpu["name"] for __, gpu in listed).most_common(1)[0]
    card, gpu = next(each for each in listed if each[1]["name"] == name)
    replicas = 0 if gpu["mig"] else 1 if node_class.sharing_strategy == "none" else host.settings["gpu_replicas"]
    capability = _capability(card, gpu)
    family = next((each for first, each in _FAMILIES.items() if numbers(capability) >= first), "")
    kinds = {card["vga"] for card, __ in listed}
    return {
        "product": _word(name),
        "count": str(count),
        "replicas": str(replicas),
        "sharing-strategy": node_class.sharing_strategy,
        "mode": "unknown" if len(kinds) > 1 else "graphics" if card["vga"] else "compute",
        **({"memory": str(gpu["memory_mib"])} if gpu["memory_mib"] else {}),
        **({"family": family} if family else {}),
        **_under("compute", _parts(("major", "minor"), capability)),
    }


def _mig_devices(listed: list[tuple[Card, Gpu]], found: Features) -> Iterator[tuple[str, Labels]]:
    counts = Counter(profile for __, gpu in listed for profile in gpu.get("devices", []))
    for card, gpu in listed:
        for profile, told in zip(gpu.get("devices", []), found["mig_devices"].get(card["address"], []), strict=False):
            slices, name = re.findall(r"(\d+)[cg]\.", profile), profile.replace("+", ".")
            yield (
                f"mig-{name}",
                {
                    **told,
                    **{"product": f"{_word(gpu['name'])}-MIG-{name}", "count": str(counts[profile])},
                    **{"replicas": "1", "sharing-strategy": "none", "slices.gi": slices[-1], "slices.ci": slices[0]},
                },
            )


def _clique(fabrics: Iterable[Labels]) -> Labels:
    """Cards that NVLink joins across hosts, as in a GB200 rack, have one in common."""
    attached = [each for each in fabrics if (each.get("State"), each.get("Status")) == ("Completed", "Success")]
    named = {
        f"{each['ClusterUUID']}.{each['CliqueId']}" for each in attached if each.get("ClusterUUID", "").strip("0-")
    }
    return {"gpu.clique": named.pop()} if len(named) == 1 else {}


def of_host(host: Host) -> Labels | None:
    """Return None while the cards can't all be read, so that the labels stay as they are."""
    node_class, health = host.node_class, host.facts["health"]
    if not (node_class and node_class.maker.needs("nvidia_driver") and host.settings["gpu_feature_labels"]):
        return {}
    if not health or "features" not in health:
        return None
    gpus, found = host.gpus, health["features"]
    listed = [(card, gpu) for card in host.cards if (gpu := card_kinds.listed_as(card["address"], gpus))]
    if not listed or len(listed) < len(host.cards) or any(gpu.get("unread") for gpu in gpus):
        return None
    labels = {
        **_versions(host.facts["driver"]["loaded"], found["cuda"]),
        **_under("gpu", {**_model(host, node_class, listed), "machine": _word(found["machine"] or "unknown")}),
        **_clique(each["fabric"] for each in health["cards"].values()),
        "mig.capable": str(any(gpu["has_mig"] for gpu in gpus)).lower(),
        "vgpu.present": str(any(gpu["virtual"] for gpu in gpus)).lower(),
        "mps.capable": str(node_class.sharing_strategy == "mps").lower(),
        **({"mig.strategy": "mixed"} if any(gpu["mig"] for gpu in gpus) else {}),
    }
    for name, values in _mig_devices(listed, found):
        labels |= _under(name, values)
    return {_PREFIX + key: value for key, value in labels.items() if marks.is_label_value(value)}


def withheld(host: Host, daemon_sets: Iterable[Data]) -> list[str]:
    """Name the labels that would draw the MPS daemon of somebody else's release onto a node that has ours."""
    if not host.node_class or host.node_class.sharing_strategy != "mps":
        return []
    selectors = (dig(each, "spec", "template", "spec", "nodeSelector", default={}) for each in daemon_sets)
    return [_MPS] * any(_MPS in each and marks.CLASS_LABEL not in each for each in selectors)


def patch(node: Data, wanted: Labels | None, left_out: Collection[str] = ()) -> Data:
    """A label that the operator, the class or the real discovery has set stays theirs."""
    if wanted is None:
        return {}
    current, ours = dig(node, "metadata", "labels", default={}), marks.record(node, marks.FEATURES)["labels"]
    theirs = {*marks.kept_by_discovery(node), *marks.record(node, marks.MANAGED)["labels"]}
    theirs |= {key for key in current if key not in ours}
    is_discovered = _PREFIX + "gfd.timestamp" in current or _PREFIX + "gpu.product" in marks.kept_by_discovery(node)
    theirs.update(ours if is_discovered else ())
    kept = {
        key: value for key, value in wanted.items() if not is_discovered and key not in theirs and key not in left_out
    }
    changes: Data = {key: None for key in ours if key in current and key not in kept and key not in theirs}
    changes |= {key: value for key, value in kept.items() if current.get(key) != value}
    if not changes and sorted(kept) == ours:
        return {}
    text = json.dumps({"format": marks.FORMAT, "labels": sorted(kept)}) if kept else None
    return {"metadata": {"labels": changes, "annotations": {marks.FEATURES: text}}}
