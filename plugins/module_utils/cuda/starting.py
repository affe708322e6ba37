"""Asks whether CUDA starts, which nvidia-smi does not. cuInit makes no context, so it takes nothing from a job."""

import sys
import time

from ..machine import Facts, Machine

# Where no MPS daemon answers, CUDA runs without one. One that did answer would make its other users wait for root.
PAST_MPS = "/nonexistent"

_SYSTEM_NOT_READY = 802  # until Fabric Manager has trained the links
_PROGRAM = """
import ctypes, os, sys
os.environ.pop("CUDA_VISIBLE_DEVICES", None)
os.environ["CUDA_MPS_PIPE_DIRECTORY"] = {!r}
cuda, name = ctypes.CDLL(sys.argv[1]), ctypes.c_char_p()
code = cuda.cuInit(0)
cuda.cuGetErrorName(code, ctypes.byref(name))
print(code, (name.value or b"").decode())
""".format(PAST_MPS)


def _attempt(machine: Machine, timeout: int, library: str) -> Facts:
    result = machine.run([sys.executable, "-c", _PROGRAM, library], timeout=timeout)
    code, __, name = result.out.strip().partition(" ")
    if code.isdigit():
        return {"function": "cuInit", "code": int(code), "name": name}
    kind, __, text = result.tail(1).partition(": ")
    if kind in ("OSError", "AttributeError"):
        return {"unloadable": text, "glibc": True}
    return {"unanswered": result.tail(1).replace(sys.executable, "it") or "it ended with {}".format(result.rc)}


def start(machine: Machine, timeout: int, patience: int, driver_root: str = "") -> Facts:
    """Return cuInit's `code` and its `name`; or why the library is `unloadable`, or the question `unanswered`."""
    deadline = time.monotonic() + patience
    places = [
        driver_root + "/usr/{}/libcuda.so.1".format(each) for each in ("lib/*64-linux-gnu", "lib64") if driver_root
    ]
    library = next((machine.root + path for place in places for path in machine.glob(place)), "libcuda.so.1")
    while True:
        outcome = _attempt(machine, timeout, library)
        if outcome.get("code") != _SYSTEM_NOT_READY or time.monotonic() >= deadline:
            return outcome
        time.sleep(2)
