"""Cleans those of the role's variables that their type and the ending of their name do not describe."""

from ... import classes
from ...kube import marks
from ...model.cleaners import Check, choice
from ...model.errors import FleetError
from ...model.settings import SettingName
from ...model.values import Data


def _labels(labels: Data) -> dict[str, str]:
    """Even a whole number may not be what was typed: YAML reads 010 as 8, and 12:30 as 750."""
    for key, value in labels.items():
        if not isinstance(key, str):
            raise FleetError(f"has a key that was read as {key!r}, not as text.", "Put the key in quotes.")
        if isinstance(value, int | float | list | dict):
            raise FleetError(
                f"gives {key} a value that was read as {value!r}, not as text.", "Put the value in quotes."
            )
    cleaned = {key: "" if value is None else str(value) for key, value in labels.items()}
    for key, value in cleaned.items():
        marks.check_label(key, value)
    return cleaned


def _taints(texts: list[str]) -> list[Data]:
    taints = [marks.parse_taint(text) for text in texts]
    if len(set(map(marks.taint_id, taints))) < len(taints):
        raise FleetError("has one key twice with the same effect.", "Keep one of the two.")
    return taints


CHECKS: dict[SettingName, Check] = {
    "gpu_class": choice(classes.ALL),
    "gpu_new_class": choice(classes.ALL),
    "gpu_remove_classes": lambda names: list(map(choice(classes.ALL), names)),
    "gpu_node_labels": _labels,
    "gpu_node_taints": _taints,
}
