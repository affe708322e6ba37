"""Checks that the controller has the libraries and the collections that we need."""

import contextlib
import importlib
import importlib.metadata
import shlex
import sys
from pathlib import Path

from .errors import FleetError

_REQUIREMENTS = Path(__file__).resolve().parents[3] / "requirements.txt"
# As in galaxy.yml, which is not installed.
_COLLECTIONS = {"community.general": ">=8.0.0", "kubernetes.core": ">=3.0.0,<7.0.0"}


def _unmet() -> dict[str, str]:
    from packaging.requirements import Requirement  # ansible-core has it, but its sanity test imports us without

    unmet = {}
    for line in _REQUIREMENTS.read_text(encoding="utf-8").splitlines():
        if line.startswith("#") or ((wanted := Requirement(line)).marker and not wanted.marker.evaluate()):
            continue
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            if wanted.specifier.contains(importlib.metadata.version(wanted.name), prereleases=True):
                continue
        unmet[wanted.name] = f"{wanted.name}{wanted.specifier}"
    return unmet


def _has_collection(name: str) -> bool:
    try:
        importlib.import_module(f"ansible_collections.{name}")
    except ImportError:
        return False
    return True


def require(cluster: bool) -> None:
    """Name all that is missing or too old at once. Without a `cluster`, nothing of Kubernetes' is needed."""
    libraries = [text for name, text in _unmet().items() if cluster or name != "kubernetes"]
    missing = {}
    if libraries:
        missing[" and ".join(libraries) + " in Ansible's Python"] = [sys.executable, "-m", "pip", "install", *libraries]
    absent = [name for name in _COLLECTIONS if (cluster or name != "kubernetes.core") and not _has_collection(name)]
    if absent:
        wanted = [f"{name}:{_COLLECTIONS[name]}" for name in absent]
        missing[" and ".join(f"the collection {name}" for name in absent)] = [
            "ansible-galaxy",
            "collection",
            "install",
            *wanted,
        ]
    if missing:
        raise FleetError(
            f"The controller lacks {', and '.join(missing)}.", f"Run: {' && '.join(map(shlex.join, missing.values()))}"
        )
