"""Asks a running containerd which runtimes its CRI plugin has loaded.

That takes one gRPC call. A bare host has neither crictl nor a gRPC library, so the few HTTP/2 frames are made here.
"""

import json
import re
import socket
import struct
from typing import Optional

from .machine import Facts

CONTAINERD_SOCKET = "/run/containerd/containerd.sock"

_DATA, _HEADERS, _RESET, _SETTINGS, _GOAWAY = 0, 1, 3, 4, 7
_END_STREAM, _END_HEADERS = 1, 4
_VERBOSE_REQUEST = b"\x00\x00\x00\x00\x02\x08\x01"
# In the answer's `info` map: the key "config", then the tag and varint length of its value.
_CONFIG_ENTRY = re.compile(b"\x0a\x06config\x12[\x80-\xff]*[\x00-\x7f]")


def _frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return struct.pack(">I", len(payload))[1:] + struct.pack(">BBI", kind, flags, stream) + payload


def _status(path: str, api: str) -> bytes:
    headers = (
        (":method", "POST"),
        (":scheme", "http"),
        (":path", "/runtime.{}.RuntimeService/Status".format(api)),
        (":authority", "localhost"),
        ("content-type", "application/grpc"),
        ("te", "trailers"),
    )
    block = b"".join(bytes([0, len(k)]) + k.encode() + bytes([len(v)]) + v.encode() for k, v in headers)
    answer = b""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(10)
        connection.connect(path)
        connection.sendall(
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
            + _frame(_SETTINGS, 0, 0)
            + _frame(_HEADERS, _END_HEADERS, 1, block)
            + _frame(_DATA, _END_STREAM, 1, _VERBOSE_REQUEST)
        )
        with connection.makefile("rb") as stream:
            while True:
                head = stream.read(9)
                if len(head) < 9 or head[3] in (_RESET, _GOAWAY):
                    return answer
                payload = stream.read(int.from_bytes(head[:3], "big"))
                if head[3] == _DATA:
                    answer += payload
                elif head[3] == _HEADERS and head[4] & _END_STREAM:
                    return answer


def loaded_runtimes(path: str) -> Optional[Facts]:
    """Return the default runtime and each runtime's cgroup switch and program, or None if CRI does not answer."""
    try:
        answer = _status(path, "v1") or _status(path, "v1alpha2")
    except OSError:
        return None
    entry = _CONFIG_ENTRY.search(answer)
    if not entry:
        return None
    config = json.JSONDecoder().raw_decode(answer[entry.end() :].decode("utf-8", "replace"))[0]["containerd"]
    runtimes = config.get("runtimes") or {}
    options = {
        name: {key.lower(): value for key, value in (runtime.get("options") or {}).items() if value}
        for name, runtime in runtimes.items()
    }
    return {
        "default": config["defaultRuntimeName"],
        "systemd_cgroup": {name: each.get("systemdcgroup") is True for name, each in options.items()},
        "programs": {name: _program(runtimes[name], each) for name, each in options.items()},
    }


def _program(runtime: Facts, options: Facts) -> str:
    named = options.get("binaryname") or options.get("runtime")
    return str(named or runtime.get("runtimeEngine") or runtime.get("runtimePath") or "")


def shortfall(loaded: Optional[Facts], expected: Facts) -> str:
    """Say how what the daemon has loaded falls short of what is expected; nothing if it doesn't."""
    if loaded is None:
        return "its CRI service does not answer"
    for name, systemd in expected["systemd_cgroup"].items():
        if name not in loaded["systemd_cgroup"]:
            return "it has not loaded the runtime " + name
        if loaded["systemd_cgroup"][name] != systemd:
            return "its runtime {} has SystemdCgroup = {}".format(name, str(not systemd).lower())
    if loaded["default"] != expected["default"]:
        return "its default runtime is {}, not {}".format(loaded["default"], expected["default"])
    return ""
