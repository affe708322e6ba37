"""Checks that the controller has the libraries and the collection that we need."""

import importlib
import importlib.metadata
import shlex
import sys
from pathlib import Path

from packaging.requirements import Requirement

from .errors import FleetError

_REQUIREMENTS = Path(__file__).resolve().parents[2] / "requirements.txt"
_COLLECTION = "kubernetes.core"


def _is_met(wanted: Requirement) -> bool:
    try:
        return wanted.specifier.contains(importlib.metadata.version(wanted.name), prereleases=True)
    except importlib.metadata.PackageNotFoundError:
        return False


def _has_collection() -> bool:
    try:
        importlib.import_module(f"ansible_collections.{_COLLECTION}")
    except ImportError:
        return False
    return True


def require(cluster: bool) -> None:
    """Name all that is missing or too old at once. Without a `cluster`, nothing of Kubernetes' is needed."""
    lines = _REQUIREMENTS.read_text(encoding="utf-8").splitlines()
    libraries = {
        each.name: f"{each.name}{each.specifier}"
        for each in (Requirement(line) for line in lines if not line.startswith("#"))
        if (cluster or each.name != "kubernetes") and (not each.marker or each.marker.evaluate()) and not _is_met(each)
    }.values()
    missing = {}
    if libraries:
        missing[" and ".join(libraries) + " in Ansible's Python"] = [sys.executable, "-m", "pip", "install", *libraries]
    if cluster and not _has_collection():
        missing[f"the collection {_COLLECTION}"] = ["ansible-galaxy", "collection", "install", _COLLECTION]
    if missing:
        raise FleetError(
            f"The controller lacks {', and '.join(missing)}.", f"Run: {' && '.join(map(shlex.join, missing.values()))}"
        )
