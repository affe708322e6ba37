"""Cleans each variable that its type alone does not describe. An error's text follows the variable's name."""

import difflib
import ipaddress
import re
from collections.abc import Callable, Iterable
from typing import Any

from . import classes, marks
from .errors import FleetError
from .plan.cuda_releases import minor
from .values import Data, dig, public_url

Check = Callable[[Any], Any]


def _choice(names: Iterable[str]) -> Check:
    def check(value: Any) -> str:
        word = str(value).lower()
        for name in names:
            if re.sub("[-_]", "", name.lower()) == re.sub("[-_]", "", word):
                return name
        close = difflib.get_close_matches(word, list(names), n=1)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise FleetError(f"is {value!r}, which this release does not know.", f"{hint}Set it to: {', '.join(names)}.")

    return check


def _version(pattern: str, example: str, whole_fraction: int | None = None) -> Check:
    """`whole_fraction` is the number of digits after the dot that shows that YAML dropped no trailing zero."""

    def check(value: Any) -> str:
        text = str(value).removeprefix("v").removeprefix("V")
        if isinstance(value, float) and (whole_fraction is None or len(text.partition(".")[2]) < whole_fraction):
            raise FleetError(
                f"was read as the number {value}, which may have lost a trailing zero.",
                f'Write the whole version, in quotes, such as "{example}".',
            )
        match = re.fullmatch(pattern, text, re.ASCII)
        if not match:
            raise FleetError(f"is {value!r}, which is not a whole version.", f'Write it like "{example}".')
        return match.group(1)

    return check


def _url(value: Any) -> str:
    if not re.fullmatch(r"https?://[^\s\[\]#][^\s#]*", str(value), re.I):
        raise FleetError(f"is {public_url(str(value))!r}, which is no HTTP or HTTPS URL.", "Give one, without spaces.")
    if re.match(r"\w+://[^/]*@", str(value)):
        raise FleetError(
            "holds a login, which would reach logs and package source lists that anyone can read.",
            "Leave it out, and put it on the hosts: in /root/.netrc for downloads, and /etc/apt/auth.conf.d for apt.",
        )
    return str(value).rstrip("/")


def _image(value: Any) -> str:
    if not re.fullmatch(r"\w[\w.:/@-]*", str(value), re.ASCII) or "://" in str(value):
        shown = public_url(str(value))
        raise FleetError(f"is {shown!r}, which can't be part of an image's name.", "Leave out any https:// and spaces.")
    return str(value).rstrip("/")


def _checksum(value: Any) -> str:
    # What follows the digest is the file's name, as sha256sum prints it.
    match = re.fullmatch(r"(?:sha256:\s*)?([0-9a-f]{64})(\s.*)?", str(value).lower())
    if not match:
        raise FleetError(f"is {value!r}, which is no SHA-256.", "Give the 64 hex digits that sha256sum prints.")
    return match.group(1)


def _network(value: Any) -> str:
    try:
        return str(ipaddress.ip_network(str(value), strict=False))
    except ValueError:
        raise FleetError(f"is {value!r}, which is no address or range.", "Write it like 10.20.0.0/16.") from None


def _subnet(value: Any) -> str:
    subnet = _network(value)
    if ipaddress.ip_network(subnet).num_addresses == 1:
        raise FleetError(f"is {value!r}, which is one address and not a range.", "Write it like 10.20.0.0/16.")
    return subnet


def _host_path(value: Any) -> str:
    # DKMS reads its config as a shell script.
    if not re.fullmatch(r"/[\w./+@-]+", str(value), re.ASCII):
        raise FleetError(f"is {value!r}.", "Give an absolute path on the host, of letters, digits and ._-+@ alone.")
    return str(value)


def _words(pattern: str, what: str) -> Check:
    def check(values: list[str]) -> list[str]:
        for value in values:
            if not re.fullmatch(pattern, value, re.ASCII):
                raise FleetError(f"has {value!r}, which is no {what}.", "Correct it, or leave it out.")
        return values

    return check


_cuda_release = _version(r"(\d{1,2}\.\d+(?:\.\d+)?)", "12.4", whole_fraction=1)


def _cuda_toolkits(values: list[str]) -> list[str]:
    releases = list(dict.fromkeys(map(_cuda_release, values)))
    if len(set(map(minor, releases))) < len(releases):
        raise FleetError("has two patches of one release, which would share a folder.", "Keep one of them.")
    return releases


def _by_cuda_release(check: Check) -> Check:
    return lambda table: {minor(_cuda_release(release)): check(value) for release, value in table.items()}


_driver_version = _version(r"(\d{3}\.\d{2,3}(?:\.\d{2})?)", "580.178.04", whole_fraction=3)


def _pci_addresses(values: list[str]) -> list[str]:
    """lspci leaves the domain out, and nvidia-smi writes it with eight digits."""
    found = []
    for value in values:
        match = re.fullmatch(r"(?:(?:0000)?([0-9a-f]{4}):)?([0-9a-f]{2}:[0-9a-f]{2}\.[0-7])", value.strip().lower())
        if not match:
            raise FleetError(f"has {value!r}, which is no PCI address.", 'Write it in quotes, like "0000:3b:00.0".')
        found.append(f"{match[1] or '0000'}:{match[2]}")
    return found


def _url_or_path(value: Any) -> str:
    return _url(value) if "://" in str(value) else str(value)


def _chart(value: Any) -> str:
    text = str(value)
    return "oci://" + _image(text.removeprefix("oci://")) if text.startswith("oci://") else _url_or_path(text)


def _endpoint(value: Any) -> str:
    if not re.fullmatch(r"([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?", str(value), re.ASCII | re.I):
        raise FleetError(f"is {public_url(str(value))!r}.", "Give HOST or HOST:PORT, with no https://.")
    return str(value).lower()


def _extenders(entries: list[Data]) -> list[Data]:
    for entry in entries:
        managed = entry.get("managedResources")
        if not isinstance(managed, list) or not managed or not all(dig(each, "name") for each in managed):
            raise FleetError(
                "has an entry with no managedResources, whose outage would block every pod.",
                "Give it managedResources: [{name: RESOURCE}].",
            )
    return entries


def _positive(value: int) -> int:
    if value < 1:
        raise FleetError(f"is {value}.", "Set it to 1 or more.")
    return value


def _text_keys(value: Any) -> Any:
    """YAML reads a key such as 1 as a number, where Helm and JSON have only text."""
    if isinstance(value, dict):
        return {str(key): _text_keys(item) for key, item in value.items()}
    return list(map(_text_keys, value)) if isinstance(value, list) else value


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


_BY_NAME: dict[str, Check] = {
    "gpu_class": _choice(classes.ALL),
    "gpu_new_class": _choice(classes.ALL),
    "gpu_remove_classes": lambda names: list(map(_choice(classes.ALL), names)),
    "gpu_driver_stop_services": _words(r"\w[\w.@:-]*", "unit's name"),
    "gpu_runtime": _choice(["containerd", "docker", "cri-o", "none"]),
    "gpu_driver_state": _choice(["present", "absent"]),
    "gpu_driver_method": _choice(["runfile", "nvidia", "distribution"]),
    "gpu_driver_module_type": _choice(["open", "proprietary"]),
    "gpu_driver_packages": _words(r"[a-zA-Z0-9][\w.+-]*(?<!-)(=[\w.+~*-]+)?", "package name"),
    "gpu_driver_signing_key": _host_path,
    "gpu_driver_signing_certificate": _host_path,
    "gpu_cuda_toolkits": _cuda_toolkits,
    "gpu_cuda_default": _cuda_release,
    "gpu_cuda_installers": _by_cuda_release(_url_or_path),
    "gpu_cuda_checksums": _by_cuda_release(_checksum),
    "gpu_http_proxy": _url,
    "gpu_no_proxy": _words(r"[\w.:/*\[\]-]+", "host, domain or range"),
    "gpu_kubeadm_selinux": _choice(["permissive", "keep"]),
    "gpu_kubeadm_pod_network": _choice(["flannel", "none"]),
    "gpu_driver_version": _driver_version,
    "gpu_driver_checksums": lambda table: {_driver_version(key): _checksum(value) for key, value in table.items()},
    "gpu_ignore_cards": _pci_addresses,
    "gpu_containerd_source": _choice(["distribution", "docker"]),
    "gpu_cuda_version": _cuda_release,
    "gpu_toolkit_version": _version(r"(\d+\.\d+\.\d+)(?:-1)?", "1.20.0"),
    "gpu_kubeadm_version": _version(r"(1\.\d+\.\d+)(?:-[\d.]+)?", "1.34.3"),
    "gpu_kubeadm_control_plane_endpoint": _endpoint,
    "gpu_scheduler_extenders": _extenders,
    "gpu_max_unavailable": _positive,
    "gpu_expected_cards": _positive,
    "gpu_node_labels": _labels,
    "gpu_node_taints": _taints,
}
_BY_ENDING: dict[str, Check] = {
    "mirror": _url,
    "url": _url,
    "image": _image,
    "registry": _image,
    "subnet": _subnet,
    "address": _network,
    "timeout": _positive,
    "factor": _positive,
    "checksum": _checksum,
    "chart": _chart,
    "values": _text_keys,
    "layouts": _text_keys,
    "version": _version(r"(\d+\.\d+\.\d+(?:-[\w.]+)?)", "1.2.3"),
}


def for_variable(name: str, spec: Data) -> Check | None:
    if "choices" in spec:
        return _choice(spec["choices"])
    return _BY_NAME.get(name) or _BY_ENDING.get(name.rpartition("_")[2])
