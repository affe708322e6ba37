"""Works one card for a time, on most of its memory, and checks every word of the result.

Each launch takes every word x through x = a * x + c many times, and adds the thread's number times k. With an odd a,
that loses no bit, so one error anywhere lasts to the end. Yet the right answer is cheap to know: P + Q * the number.
"""

import ctypes
import os
import struct
import time
from typing import Any, Dict

from .program import CudaError, Driver

THREADS, ROUNDS = 256, 64
KERNEL = (
    """
.version 3.2
.target sm_30
.address_size 64
.visible .entry load(.param .u64 words, .param .u32 a, .param .u32 c, .param .u32 k)
{
    .reg .b32 %r<7>;
    .reg .b64 %rd<5>;
    ld.param.u64 %rd1, [words];
    ld.param.u32 %r1, [a];
    ld.param.u32 %r2, [c];
    ld.param.u32 %r3, [k];
    mov.u32 %r4, %ctaid.x;
    mov.u32 %r5, %tid.x;
    cvta.to.global.u64 %rd2, %rd1;
    mad.wide.u32 %rd3, %r4, 1024, %rd2;
    mad.wide.u32 %rd4, %r5, 4, %rd3;
    ld.global.u32 %r6, [%rd4];
"""
    + "    mad.lo.u32 %r6, %r6, %r1, %r2;\n" * ROUNDS
    + """    mad.lo.u32 %r6, %r5, %r3, %r6;
    st.global.u32 [%rd4], %r6;
    ret;
}
"""
)

_BLOCK_BYTES, _WORD = 4 * THREADS, 2**32
_LAUNCH_SECONDS = 0.1  # a card with a display ends a kernel after a few seconds
_MEMORY_SHARE = 0.8
_BLOCKS_PER_COPY = 65536


class _Work:
    """Memory on the card, and what it must hold."""

    def __init__(self, cuda: Driver, function: Any, blocks: int) -> None:
        self.cuda, self.function, self.blocks = cuda, function, blocks
        self.words = cuda.get(ctypes.c_uint64, "cuMemAlloc_v2", ctypes.c_size_t(blocks * _BLOCK_BYTES))
        self.p = self.q = 0
        started = time.monotonic()
        self.launch(overwrite=True)
        self.first_seconds = time.monotonic() - started

    def launch(self, overwrite: bool = False) -> None:
        a, c, k = struct.unpack("3I", os.urandom(12))
        a = 0 if overwrite else a | 1
        values = [self.words, *map(ctypes.c_uint32, (a, c, k))]
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        self.cuda.call("cuLaunchKernel", self.function, self.blocks, 1, 1, THREADS, 1, 1, 0, None, pointers, None)
        for __ in range(ROUNDS):
            self.p = (a * self.p + c) % _WORD
        self.q = (pow(a, ROUNDS, _WORD) * self.q + k) % _WORD
        self.cuda.call("cuCtxSynchronize")

    def is_right(self) -> bool:
        block = b"".join(struct.pack("<I", (self.p + self.q * thread) % _WORD) for thread in range(THREADS))
        for first in range(0, self.blocks, _BLOCKS_PER_COPY):
            count = min(_BLOCKS_PER_COPY, self.blocks - first)
            answer = ctypes.create_string_buffer(count * _BLOCK_BYTES)
            source = ctypes.c_uint64(self.words.value + first * _BLOCK_BYTES)
            self.cuda.call("cuMemcpyDtoH_v2", answer, source, ctypes.c_size_t(len(answer)))
            if answer.raw != block * count:
                return False
        return True


def _work(seconds: int) -> Dict[str, Any]:
    cuda = Driver()
    cuda.call("cuInit", 0)
    device, name = cuda.get(ctypes.c_int, "cuDeviceGet", 0), ctypes.create_string_buffer(256)
    cuda.call("cuDeviceGetName", name, len(name), device)
    cuda.call("cuCtxSetCurrent", cuda.get(ctypes.c_void_p, "cuDevicePrimaryCtxRetain", device))
    module = cuda.get(ctypes.c_void_p, "cuModuleLoadData", KERNEL.encode())
    function = cuda.get(ctypes.c_void_p, "cuModuleGetFunction", module, b"load")
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    cuda.call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
    # A card that shares the system's memory counts all of that as free.
    spare = os.sysconf("SC_AVPHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    integrated = total.value >= 0.9 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    most = int((min(free.value, spare) if integrated else free.value) * _MEMORY_SHARE) // _BLOCK_BYTES
    _Work(cuda, function, 1)  # the first launch is slow for reasons of its own
    work = _Work(cuda, function, 1)
    while work.blocks < most and work.first_seconds < _LAUNCH_SECONDS:
        cuda.call("cuMemFree_v2", work.words)
        work = _Work(cuda, function, min(2 * work.blocks, most))
    started, launches = time.monotonic(), 0
    while not launches or time.monotonic() - started < seconds:
        work.launch()
        launches += 1
    speed = launches * work.blocks * THREADS * ROUNDS / (time.monotonic() - started)
    return {"model": name.value.decode(), "memory_mib": total.value >> 20, "speed": speed, "right": work.is_right()}


def outcome(seconds: int) -> Dict[str, Any]:
    """Work the first card that CUDA shows. Its `speed` is in multiplications a second."""
    try:
        return _work(seconds)
    except CudaError as error:
        return dict(zip(("function", "code", "name"), error.args))
    except (OSError, AttributeError) as error:
        return {"unloadable": str(error)}
