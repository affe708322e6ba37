"""The proof's CUDA program. Its text is run as `python3 -c TEXT SEED LIMIT_MIB [UUID ...]`, in pods and on hosts.

It needs only ctypes and the driver's own library, which compiles the kernel for whatever card is there. It prints one
line of JSON for each UUID, or one for the first card that it sees. Only the controller knows the right answer.
"""

import ctypes
import hashlib
import json
import os
import signal
import sys
from typing import Any, Dict, List

MARK = "gpufleet-proof "
BLOCKS, THREADS = 4, 256
SECONDS = 120  # for one card; a client can wait for MPS without end

# Thread i stores x ^ (x >> 15), where x is (i * i + seed) * 2654435761.
KERNEL = """
.version 3.2
.target sm_30
.address_size 64
.visible .entry proof(.param .u64 out, .param .u32 seed)
{
    .reg .b32 %r<10>;
    .reg .b64 %rd<5>;
    ld.param.u64 %rd1, [out];
    ld.param.u32 %r1, [seed];
    mov.u32 %r2, %ctaid.x;
    mov.u32 %r3, %ntid.x;
    mov.u32 %r4, %tid.x;
    mad.lo.u32 %r5, %r2, %r3, %r4;
    mad.lo.u32 %r6, %r5, %r5, %r1;
    mul.lo.u32 %r7, %r6, 2654435761;
    shr.u32 %r8, %r7, 15;
    xor.b32 %r9, %r7, %r8;
    cvta.to.global.u64 %rd2, %rd1;
    mul.wide.u32 %rd3, %r5, 4;
    add.u64 %rd4, %rd2, %rd3;
    st.global.u32 [%rd4], %r9;
    ret;
}
"""

_MIB = 1024 * 1024
_OUT_OF_MEMORY = 2


class CudaError(Exception):
    """Its arguments are the function, the code that it returned, and the code's name."""


class Driver:
    def __init__(self) -> None:
        self.library = ctypes.CDLL("libcuda.so.1")

    def call(self, function: str, *arguments: Any) -> None:
        code = getattr(self.library, function)(*arguments)
        if code:
            name = ctypes.c_char_p()
            self.library.cuGetErrorName(code, ctypes.byref(name))
            raise CudaError(function, code, (name.value or b"").decode())

    def get(self, kind: Any, function: str, *arguments: Any) -> Any:
        """Call a function whose first argument takes its result."""
        result = kind()
        self.call(function, ctypes.byref(result), *arguments)
        return result


def _compute(cuda: Driver, seed: int) -> str:
    module = cuda.get(ctypes.c_void_p, "cuModuleLoadData", KERNEL.encode())
    function = cuda.get(ctypes.c_void_p, "cuModuleGetFunction", module, b"proof")
    answer = ctypes.create_string_buffer(4 * BLOCKS * THREADS)
    size = ctypes.c_size_t(len(answer))
    values = [cuda.get(ctypes.c_uint64, "cuMemAlloc_v2", size), ctypes.c_uint32(seed)]
    pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    cuda.call("cuLaunchKernel", function, BLOCKS, 1, 1, THREADS, 1, 1, 0, None, pointers, None)
    cuda.call("cuCtxSynchronize")
    cuda.call("cuMemcpyDtoH_v2", answer, values[0], size)
    return hashlib.sha256(answer.raw).hexdigest()


def _can_allocate(cuda: Driver, mib: int) -> bool:
    try:
        cuda.call("cuMemFree_v2", cuda.get(ctypes.c_uint64, "cuMemAlloc_v2", ctypes.c_size_t(mib * _MIB)))
    except CudaError as error:
        if error.args[1] != _OUT_OF_MEMORY:
            raise
        return False
    return True


def _examine(seed: int, limit: int) -> Dict[str, Any]:
    cuda = Driver()
    cuda.call("cuInit", 0)
    count, device = cuda.get(ctypes.c_int, "cuDeviceGetCount"), cuda.get(ctypes.c_int, "cuDeviceGet", 0)
    name, free, total = ctypes.create_string_buffer(256), ctypes.c_size_t(), ctypes.c_size_t()
    cuda.call("cuDeviceGetName", name, len(name), device)
    cuda.call("cuCtxSetCurrent", cuda.get(ctypes.c_void_p, "cuDevicePrimaryCtxRetain", device))
    digest = _compute(cuda, seed)
    cuda.call("cuMemGetInfo_v2", ctypes.byref(free), ctypes.byref(total))
    return {
        "devices": count.value,
        "model": name.value.decode(),
        "digest": digest,
        "memory_mib": total.value // _MIB,
        # MPS shows the whole card's memory, and refuses what is past the limit.
        "over_limit": 0 < limit < total.value // _MIB and _can_allocate(cuda, limit + 16),
    }


def _outcome(seed: int, limit: int) -> Dict[str, Any]:
    try:
        return _examine(seed, limit)
    except CudaError as error:
        return dict(zip(("function", "code", "name"), error.args))
    except (OSError, AttributeError) as error:
        return {"unloadable": str(error), "glibc": hasattr(ctypes.CDLL(None), "gnu_get_libc_version")}


def _report(card: str, outcome: Dict[str, Any]) -> None:
    os.write(1, ("\n" + MARK + json.dumps(dict(outcome, card=card)) + "\n").encode())


def main(words: List[str]) -> None:
    """Each card gets a process of its own: CUDA chooses its cards once, and a sick one can hang or crash the caller."""
    for card in words[2:] or [""]:
        child = os.fork()
        if not child:
            signal.alarm(SECONDS)
            if card:
                os.environ["CUDA_VISIBLE_DEVICES"] = card
            _report(card, _outcome(int(words[0]), int(words[1])))
            return
        status = os.waitpid(child, 0)[1]  # as a container's first process, it also adopts orphans
        if os.WIFSIGNALED(status):
            _report(card, {"signal": signal.Signals(os.WTERMSIG(status)).name})


if __name__ == "__main__":
    main(sys.argv[1:])
