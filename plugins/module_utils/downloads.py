"""Reads from URLs on the host."""

import http.client
from typing import IO, Any, Callable

from . import transfer
from .machine import MAX_FILE_BYTES, Facts, Machine, sha256


def _fetch(url: str, read: Callable[[IO[bytes]], Facts]) -> Facts:
    from ansible.module_utils.urls import open_url  # here, as it is slow to import and few runs need it

    try:
        with open_url(url, timeout=30) as response:
            return read(response)
    except (OSError, ValueError, http.client.HTTPException) as error:
        return {"error": str(error)}


def probe(url: str, digest: bool) -> Facts:
    return _fetch(url, lambda response: {"sha256": sha256(response)} if digest else {})


def offer(machine: Machine, url: str) -> Facts:
    """Download a file for the controller to take."""

    def save(response: Any) -> Facts:
        offered = transfer.offer(machine, response)
        if getattr(response, "length", 0):  # reading in blocks, http.client takes a lost connection for the end
            transfer.withdraw(machine)
            return {"error": "the download was cut short"}
        return offered

    return _fetch(url, save)


def key(url: str) -> Facts:
    return _fetch(url, lambda response: {"key_text": response.read(MAX_FILE_BYTES).decode("ascii")})
