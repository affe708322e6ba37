"""A process's context on one device: its memory and its kernels."""

import math
import time
from collections.abc import Sequence
from pathlib import Path

from lab.standins import ptx, ptx_threads, usage
from lab.standins.cuda_devices import MIB, Device
from lab.standins.cuda_errors import (
    DEVICE_UNAVAILABLE,
    INVALID_HANDLE,
    INVALID_VALUE,
    NOT_FOUND,
    OUT_OF_MEMORY,
    CudaError,
)
from lab.standins.cuda_memory import Memory

COST = 300 * MIB
MOST_THREADS = 1024
# For one instruction of one thread. It is well above what the interpreter takes, so a card's speed is its own, and does
# not follow the load on the controller.
SECONDS = 25e-6


class Context:
    """Raises unless the compute mode admits it and its own memory fits."""

    def __init__(self, device: Device, folder: Path) -> None:
        file = folder / device.card["slot"]
        self.device, self.claim, self.memory = device, usage.Claim(file, device.zone), Memory()
        self.modules: dict[int, dict[str, ptx.Kernel]] = {}
        self.kernels: dict[int, ptx.Kernel] = {}
        # A kernel's fault, which every later call returns.
        self.failure: CudaError | None = None
        try:
            mode = usage.mode(file)
            # The clients of MPS count as one process, its server.
            if mode == "Prohibited" or (mode == "Exclusive_Process" and not device.through_mps and self.claim.others()):
                raise CudaError(DEVICE_UNAVAILABLE)
            self._take(COST)
        except CudaError:
            self.claim.close()
            raise

    def left(self) -> int:
        """Return the bytes that can still be allocated."""
        return max(0, min(self.device.limit, self.device.memory - sum(self.claim.others())) - self.claim.size)

    def _take(self, size: int) -> None:
        if size > self.left():
            raise CudaError(OUT_OF_MEMORY)
        self.claim.resize(self.claim.size + size)

    def allocate(self, size: int) -> int:
        """Return the address of new memory."""
        if not size:
            raise CudaError(INVALID_VALUE)
        self._take(size)
        return self.memory.allocate(size)

    def free(self, address: int) -> None:
        """Give an allocation back."""
        self.memory.free(address)
        self.claim.resize(COST + sum(self.memory.sizes.values()))

    def copy(self, address: int, size: int) -> bytes:
        """Return memory's content, as the card delivers it."""
        content = bytearray(self.memory.copy(address, size))
        if content and "wrong-result" in self.device.card.get("faults", []):
            content[size // 2] ^= 1
        return bytes(content)

    def load(self, text: str) -> int:
        """Return the handle of a new module."""
        module = ptx.parse(text, int(self.device.card["capability"].replace(".", "")))
        self.modules[id(module)] = module
        return id(module)

    def function(self, module: int, name: str) -> int:
        """Return the handle of a module's kernel."""
        if module not in self.modules:
            raise CudaError(INVALID_HANDLE)
        if not (kernel := self.modules[module].get(name)):
            raise CudaError(NOT_FOUND)
        self.kernels[id(kernel)] = kernel
        return id(kernel)

    def kernel(self, handle: int) -> ptx.Kernel:
        """Return the kernel that a handle stands for."""
        if handle not in self.kernels:
            raise CudaError(INVALID_HANDLE)
        return self.kernels[handle]

    def launch(self, handle: int, grid: Sequence[int], block: Sequence[int], arguments: Sequence[int]) -> None:
        """Run a kernel. As on a card, the launch succeeds even if the kernel then faults."""
        kernel = self.kernel(handle)
        if not all(grid) or not 0 < math.prod(block) <= MOST_THREADS:
            raise CudaError(INVALID_VALUE)
        braked = "power-brake" in self.device.card.get("faults", [])
        end = time.monotonic() + math.prod([*grid, *block]) * len(kernel.code) * SECONDS * (4 if braked else 1)
        try:
            ptx_threads.run(kernel, arguments, grid, block, self.memory)
        except CudaError as error:
            self.failure = error
        else:
            time.sleep(max(0, end - time.monotonic()))
