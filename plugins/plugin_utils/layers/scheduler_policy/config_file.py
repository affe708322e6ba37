"""Merges extenders into a scheduler's own file: a KubeSchedulerConfiguration, or the older Policy."""

import json
import re
from typing import Any

import yaml

from ...formats.merging import MEND, Merge
from ...formats.yaml_text import Document
from ...model.errors import FleetError
from ...model.values import Data, dig, numbers
from . import extender_list

KUBECONFIG = "/etc/kubernetes/scheduler.conf"
POLICY_NEEDED_BEFORE, POLICY_GONE = 19, 23

_KIND, _GROUP = "KubeSchedulerConfiguration", "kubescheduler.config.k8s.io/"
_MINORS = {  # that read each version, oldest first
    "v1alpha1": range(15, 19),
    "v1alpha2": range(18, 19),
    "v1beta1": range(19, 23),
    "v1beta2": range(22, 28),
    "v1beta3": range(23, 29),
    "v1": range(25, 1000),
}
# These mean the same from v1beta1 on.
_PORTABLE = {"apiVersion", "kind", "clientConnection", "leaderElection", "extenders", "percentageOfNodesToScore"}
_PORTABLE |= {"enableProfiling", "enableContentionProfiling", "podInitialBackoffSeconds", "podMaxBackoffSeconds"}


def _switch(value: str) -> bool:
    return value.lower() not in ("false", "f", "0")


# The flags that --config overrides, and where each goes in the file.
_CARRIED: dict[str, tuple[str, str, Any]] = {
    "kubeconfig": ("clientConnection", "kubeconfig", str),
    "kube-api-qps": ("clientConnection", "qps", float),
    "kube-api-burst": ("clientConnection", "burst", int),
    "kube-api-content-type": ("clientConnection", "contentType", str),
    "leader-elect": ("leaderElection", "leaderElect", _switch),
    "leader-elect-lease-duration": ("leaderElection", "leaseDuration", str),
    "leader-elect-renew-deadline": ("leaderElection", "renewDeadline", str),
    "leader-elect-retry-period": ("leaderElection", "retryPeriod", str),
    "leader-elect-resource-lock": ("leaderElection", "resourceLock", str),
    "lock-object-name": ("leaderElection", "resourceName", str),
    "lock-object-namespace": ("leaderElection", "resourceNamespace", str),
    "leader-elect-resource-name": ("leaderElection", "resourceName", str),
    "leader-elect-resource-namespace": ("leaderElection", "resourceNamespace", str),
    "profiling": ("", "enableProfiling", _switch),
    "contention-profiling": ("", "enableContentionProfiling", _switch),
    "scheduler-name": ("", "profiles", lambda name: [{"schedulerName": name}]),
}


def minor_of(version: str) -> int:
    parts = numbers(version)
    if len(parts) < 2 or parts[0] != 1 or parts[1] < 15:
        raise FleetError(f"{version!r} is not a Kubernetes version from 1.15 on.", "Give one such as '1.34.3'.")
    return parts[1]


def is_policy(document: Document) -> bool:
    return document.data.get("kind") == "Policy"


def fresh(minor: int, policy: bool, flags: dict[str, str]) -> str:
    """Return a file that leaves a scheduler with these flags as it is."""
    if policy:
        return json.dumps({"kind": "Policy", "apiVersion": "v1"}, indent=2) + "\n"
    config: Data = {"apiVersion": _GROUP + _newest(minor), "kind": _KIND}
    for flag, (section, key, convert) in _CARRIED.items():
        if flags.get(flag):
            try:
                (config.setdefault(section, {}) if section else config)[key] = convert(flags[flag])
            except ValueError:
                raise FleetError(f"kube-scheduler's --{flag} is not a number.", "Correct its manifest.") from None
    return yaml.safe_dump(config, sort_keys=False)


def merge(
    document: Document, base: str, minor: int, extenders: list[Data], remove: list[str], kubeconfig: str = KUBECONFIG
) -> Merge:
    """Merge checked extenders. `base` is what to start from if the document is empty."""
    if not document.data:
        if not base:
            return document.result()
        comments = "" if base.startswith("{") else "".join(re.findall(r"(?m)^\s*#.*\n", document.text + "\n"))
        document = Document({"text": comments + base}, document.name)
        document.changes.append("create the file")
    if is_policy(document):
        _check_policy(document, minor)
        legacy = True
    else:
        legacy = _api_version(document, minor) == "v1alpha2"
        if extenders and kubeconfig and not document.get(("clientConnection", "kubeconfig"), str):
            document.set(("clientConnection", "kubeconfig"), kubeconfig, f"clientConnection.kubeconfig = {kubeconfig}")
    extender_list.merge(document, extenders, remove, legacy)
    return document.result()


def _newest(minor: int) -> str:
    return [name for name, minors in _MINORS.items() if minor in minors][-1]


def _check_policy(document: Document, minor: int) -> None:
    if minor >= POLICY_GONE:
        raise FleetError(
            f"{document.name} is a Policy, which kube-scheduler 1.{minor} can't read: they went in 1.{POLICY_GONE}.",
            f"Move its settings to a {_KIND}.",
        )
    if minor == POLICY_GONE - 1:
        document.notes.append(f"{document.name} is a Policy. Replace it before upgrading to 1.{POLICY_GONE}.")


def _api_version(document: Document, minor: int) -> str:
    """Return the file's version, after moving it to one that this scheduler reads where no setting can suffer."""
    given = document.get(("apiVersion",), str)
    version, newest = given.removeprefix(_GROUP), _newest(minor)
    if document.data.get("kind") != _KIND or not given.startswith(_GROUP) or version not in _MINORS:
        raise FleetError(f"{document.name} is neither a Policy nor a {_KIND} of a known apiVersion.", MEND)
    if minor in _MINORS[version]:
        if version == "v1alpha1":
            raise FleetError(
                f"{document.name} is of version v1alpha1, which has no extenders.",
                "Name a Policy file in its algorithmSource.policy.file.path; the extenders go there.",
            )
        if minor == _MINORS[version][-1]:
            document.notes.append(f"{document.name} is {version}. Change that before upgrading to 1.{minor + 1}.")
        return version
    portable = set(document.data) <= _PORTABLE and dig(document.data, "leaderElection", "resourceLock") in (
        None,
        "leases",
    )
    if not portable or "alpha" in version + newest:
        raise FleetError(
            f"{document.name} is of version {version}, which kube-scheduler 1.{minor} does not read.",
            f"Convert it to {'a Policy' if minor < POLICY_NEEDED_BEFORE else newest}; its settings may differ there.",
        )
    document.set(("apiVersion",), _GROUP + newest, f"apiVersion = {_GROUP}{newest}")
    return newest
