"""Checks that the controller has the libraries and the collection that we need."""

import contextlib
import importlib
import importlib.metadata
import shlex
import sys
from pathlib import Path

from .errors import FleetError

_REQUIREMENTS = Path(__file__).resolve().parents[3] / "requirements.txt"
_COLLECTION, _VERSIONS = "kubernetes.core", ">=3.0.0,<7.0.0"  # as in galaxy.yml, which is not installed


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


def _has_collection() -> bool:
    try:
        importlib.import_module(f"ansible_collections.{_COLLECTION}")
    except ImportError:
        return False
    return True


def require(cluster: bool) -> None:
    """Name all that is missing or too old at once. Without a `cluster`, nothing of Kubernetes' is needed."""
    libraries = [text for name, text in _unmet().items() if cluster or name != "kubernetes"]
    missing = {}
    if libraries:
        missing[" and ".join(libraries) + " in Ansible's Python"] = [sys.executable, "-m", "pip", "install", *libraries]
    if cluster and not _has_collection():
        missing[f"the collection {_COLLECTION}"] = [
            "ansible-galaxy",
            "collection",
            "install",
            f"{_COLLECTION}:{_VERSIONS}",
        ]
    if missing:
        raise FleetError(
            f"The controller lacks {', and '.join(missing)}.", f"Run: {' && '.join(map(shlex.join, missing.values()))}"
        )
