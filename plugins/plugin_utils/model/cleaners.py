"""Cleans the kinds of value that several variables take. An error's text follows the variable's name."""

import difflib
import ipaddress
import json
import math
import re
from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

from .errors import FleetError
from .values import public_url

Check = Callable[[Any], Any]

# Patterns are compiled here, once: Ansible forks for each host, and a fork would compile them anew.
_SEPARATOR = re.compile("[-_]")
_URL = re.compile(r"https?://[^\s\[\]#][^\s#]*", re.I)
_WITH_LOGIN = re.compile(r"\w+://[^/]*@")
_IMAGE = re.compile(r"\w[\w.:/@-]*", re.ASCII)
_CHECKSUM = re.compile(r"(?:sha256:\s*)?([0-9a-f]{64})(\s.*)?")
_PATH = re.compile(r"/[\w./+@-]+", re.ASCII)


def choice(names: Iterable[str]) -> Check:
    def check(value: Any) -> str:
        word = str(value).lower()
        for name in names:
            if _SEPARATOR.sub("", name.lower()) == _SEPARATOR.sub("", word):
                return name
        close = difflib.get_close_matches(word, list(names), n=1)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise FleetError(f"is {value!r}, which this release does not know.", f"{hint}Set it to: {', '.join(names)}.")

    return check


def version(pattern: str, example: str, whole_fraction: int | None = None) -> Check:
    """`whole_fraction` is the number of digits after the dot that shows that YAML dropped no trailing zero."""
    form = re.compile(pattern, re.ASCII)

    def check(value: Any) -> str:
        text = str(value).removeprefix("v").removeprefix("V")
        if isinstance(value, float) and (whole_fraction is None or len(text.partition(".")[2]) < whole_fraction):
            raise FleetError(
                f"was read as the number {value}, which may have lost a trailing zero.",
                f'Write the whole version, in quotes, such as "{example}".',
            )
        match = form.fullmatch(text)
        if not match:
            raise FleetError(f"is {value!r}, which is not a whole version.", f'Write it like "{example}".')
        return match.group(1)

    return check


def url(value: Any) -> str:
    if not _URL.fullmatch(str(value)):
        raise FleetError(f"is {public_url(str(value))!r}, which is no HTTP or HTTPS URL.", "Give one, without spaces.")
    if _WITH_LOGIN.match(str(value)):
        raise FleetError(
            "holds a login, which would reach logs and package source lists that anyone can read.",
            "Leave it out, and put it on the hosts: in /root/.netrc for downloads, and /etc/apt/auth.conf.d for apt.",
        )
    return str(value).rstrip("/")


def image(value: Any) -> str:
    if not _IMAGE.fullmatch(str(value)) or "://" in str(value):
        shown = public_url(str(value))
        raise FleetError(f"is {shown!r}, which can't be part of an image's name.", "Leave out any https:// and spaces.")
    return str(value).rstrip("/")


def checksum(value: Any) -> str:
    # What follows the digest is the file's name, as sha256sum prints it.
    match = _CHECKSUM.fullmatch(str(value).lower())
    if not match:
        raise FleetError(f"is {value!r}, which is no SHA-256.", "Give the 64 hex digits that sha256sum prints.")
    return match.group(1)


def network(value: Any) -> str:
    try:
        return str(ipaddress.ip_network(str(value), strict=False))
    except ValueError:
        raise FleetError(f"is {value!r}, which is no address or range.", "Write it like 10.20.0.0/16.") from None


def subnet(value: Any) -> str:
    subnet = network(value)
    if ipaddress.ip_network(subnet).num_addresses == 1:
        raise FleetError(f"is {value!r}, which is one address and not a range.", "Write it like 10.20.0.0/16.")
    return subnet


def host_path(value: Any) -> str:
    # DKMS reads its config as a shell script.
    if not _PATH.fullmatch(str(value)):
        raise FleetError(f"is {value!r}.", "Give an absolute path on the host, of letters, digits and ._-+@ alone.")
    return str(value)


def words(pattern: str, what: str) -> Check:
    form = re.compile(pattern, re.ASCII)

    def check(values: list[str]) -> list[str]:
        for value in values:
            if not form.fullmatch(value):
                raise FleetError(f"has {value!r}, which is no {what}.", "Correct it, or leave it out.")
        return values

    return check


def url_or_path(value: Any) -> str:
    return url(value) if "://" in str(value) else str(value)


def _chart(value: Any) -> str:
    text = str(value)
    return "oci://" + image(text.removeprefix("oci://")) if text.startswith("oci://") else url_or_path(text)


def positive(value: int) -> int:
    if value < 1:
        raise FleetError(f"is {value}.", "Set it to 1 or more.")
    return value


def between(least: int, most: int) -> Check:
    def check(value: int) -> int:
        if not least <= value <= most:
            raise FleetError(f"is {value}.", f"Set it to a number from {least} to {most}.")
        return value

    return check


def text_keys(value: Any) -> Any:
    """YAML reads a key such as 1 as a number and 2026-01-31 as a date, where Helm and JSON have text."""
    if isinstance(value, dict):
        return {str(key): text_keys(item) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, date):
        return str(value)
    return list(map(text_keys, value)) if isinstance(value, list) else value


BY_ENDING: dict[str, Check] = {
    "mirror": url,
    "url": url,
    "image": image,
    "registry": image,
    "subnet": subnet,
    "address": network,
    "timeout": positive,
    "factor": positive,
    "checksum": checksum,
    "chart": _chart,
    "values": text_keys,
    "layouts": text_keys,
    "version": version(r"(\d+\.\d+\.\d+(?:-[\w.]+)?)", "1.2.3"),
}
