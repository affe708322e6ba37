"""The process behind libcuda.c, one for each that calls cuInit. It answers on stdout until stdin ends.

A request is a name, seven words, the calling thread's context and a count of bytes, which follow. A reply is a status,
two words and a count of bytes, which follow.
"""

import os
import struct
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lab.standins import cuda_devices, kernel, nvml
from lab.standins.cuda_context import Context
from lab.standins.cuda_errors import INVALID_CONTEXT, INVALID_DEVICE, CudaError

REQUEST, REPLY = struct.Struct("32s9Q"), struct.Struct("4Q")
Result = list[int] | bytes | None


def _in_context(context: Context, name: str, words: Sequence[int], content: bytes) -> Result:
    if context.failure:
        raise context.failure
    match name:
        case "memory":
            return [context.left(), context.device.total]
        case "allocate":
            return [context.allocate(words[0])]
        case "copy":
            return context.copy(words[0], words[1])
        case "load":
            return [context.load(content.decode("latin-1"))]
        case "function":
            return [context.function(words[0], content.decode("latin-1"))]
        case "sizes":
            return bytes(bits // 8 for bits in context.kernel(words[0]).parameters.values())
        case "free":
            context.free(words[0])
        case "launch":
            context.launch(words[0], words[1:4], words[4:7], struct.unpack(f"{len(content) // 8}Q", content))
    return None


class Session:
    """One process's devices, and its contexts by their handles."""

    def __init__(self, view: dict[str, Any]) -> None:
        self.view = view
        self.devices: list[cuda_devices.Device] = []
        self.contexts: dict[int, Context] = {}

    def _context(self, handle: int) -> Context:
        if handle not in self.contexts:
            raise CudaError(INVALID_CONTEXT)
        return self.contexts[handle]

    def _of_device(self, name: str, ordinal: int) -> Result:
        if ordinal >= len(self.devices):
            raise CudaError(INVALID_DEVICE)
        device = self.devices[ordinal]
        if name == "retain" and id(device) not in self.contexts:
            self.contexts[id(device)] = Context(device, Path(self.view["usage"]))
        return device.name.encode() if name == "name" else [id(device) if name == "retain" else ordinal]

    def answer(self, name: str, words: Sequence[int], current: int, content: bytes) -> Result:
        """Return a call's words or bytes, or raise its error."""
        match name:
            case "init":
                self.devices = cuda_devices.discover(self.view, os.environ)
            case "count":
                return [len(self.devices)]
            case "device" | "name" | "retain":
                return self._of_device(name, words[0])
            case "select":
                if words[0]:
                    self._context(words[0])
            case _:
                return _in_context(self._context(current), name, words, content)
        return None


def serve(view: dict[str, Any]) -> None:
    """Answer for the cards of a view."""
    session, requests, replies = Session(view), sys.stdin.buffer, sys.stdout.buffer
    while len(header := requests.read(REQUEST.size)) == REQUEST.size:
        name, *words, current, size = REQUEST.unpack(header)
        try:
            status, result = 0, session.answer(name.rstrip(b"\0").decode(), words, current, requests.read(size))
        except CudaError as error:
            status, result = error.code, None
        content, numbers = (result, []) if isinstance(result, bytes) else (b"", result or [])
        replies.write(REPLY.pack(status, *[*numbers, 0, 0][:2], len(content)) + content)
        replies.flush()


def main(_words: list[str]) -> None:
    """Serve. Like the real library, first load nvidia_uvm if run as root on a host."""
    if not nvml.INJECTED.exists():
        kernel.load_on_demand("nvidia_uvm")
    serve(nvml.view())
