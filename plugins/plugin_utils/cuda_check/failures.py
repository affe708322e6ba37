"""Puts a failure of CUDA in words, with the remedy that is known for it."""

from ...module_utils.cuda import program
from ..model.facts import CudaOutcome

OUT_OF_MEMORY, NO_DEVICE, FABRIC_NOT_READY = 2, 100, 802

FABRIC_REMEDY = "See journalctl -u nvidia-fabricmanager, and /var/log/fabricmanager.log."
_DMESG = "Look for NVRM and Xid lines in dmesg, and reboot with maintenance.yml."
_REINSTALL = "Run ldconfig. If that does not help, reinstall the driver, or set gpu_driver_version to another release."
_MPS = "See the log of the MPS control daemon's pod on the node."
# By CUresult, as in cuda.h.
_KNOWN = {
    OUT_OF_MEMORY: ("OUT_OF_MEMORY", "A CUDA context takes some hundred MiB. Free the card, or make shares larger."),
    3: (
        "NOT_INITIALIZED",
        "With the open modules on some kernels, this is nvidia_uvm's HMM: put `options nvidia_uvm uvm_disable_hmm=1` "
        "in /etc/modprobe.d/uvm.conf, and reboot with maintenance.yml. Otherwise look for NVRM lines in dmesg.",
    ),
    34: ("STUB_LIBRARY", "Take the CUDA toolkit's stubs folder off the library path, and run ldconfig."),
    46: ("DEVICE_UNAVAILABLE", "Check the compute mode and the processes that nvidia-smi shows."),
    NO_DEVICE: ("NO_DEVICE", "Check that /dev/nvidia* are there. A card in MIG mode needs instances."),
    102: ("DEVICE_NOT_LICENSED", "See journalctl -u nvidia-gridd, and the licence server."),
    214: ("ECC_UNCORRECTABLE", "Reboot with maintenance.yml. If it comes back, replace the card."),
    221: ("JIT_COMPILER_NOT_FOUND", f"The driver's libnvidia-ptxjitcompiler is missing. {_REINSTALL}"),
    304: ("OPERATING_SYSTEM", "Look for SELinux, AppArmor or seccomp denials in the host's journal."),
    FABRIC_NOT_READY: ("SYSTEM_NOT_READY", f"Fabric Manager must run at the driver's version. {FABRIC_REMEDY}"),
    803: ("SYSTEM_DRIVER_MISMATCH", f"libcuda.so.1 is not the loaded module's. Remove any stray copy. {_REINSTALL}"),
    804: ("COMPAT_NOT_SUPPORTED_ON_DEVICE", "Remove the cuda-compat package, which these cards can't use."),
    805: ("MPS_CONNECTION_FAILED", _MPS),
    806: ("MPS_RPC_FAILURE", _MPS),
    807: ("MPS_SERVER_NOT_READY", _MPS),
    999: (
        "UNKNOWN",
        "Check that nvidia_uvm is loaded, and that /dev/nvidia-uvm has its number from /proc/devices, as any CDI spec "
        f"must too. {_DMESG}",
    ),
}


def describe(outcome: CudaOutcome) -> tuple[str, str] | None:
    """Return what went wrong and the remedy, from what the program or the facts reported."""
    if "unloadable" in outcome:
        return f"libcuda.so.1 can't be loaded ({outcome['unloadable']})", _REINSTALL
    if "unanswered" in outcome:
        return f"cuInit did not return: {outcome['unanswered']}", _DMESG
    if outcome.get("signal") == "SIGALRM":
        return f"CUDA gave no answer in {program.SECONDS} s", _DMESG
    if "signal" in outcome:
        return f"CUDA's library crashed with {outcome['signal']}", _DMESG
    if not outcome.get("code"):
        return None
    name, remedy = _KNOWN.get(outcome["code"], ("", _DMESG))
    name = outcome["name"] or (f"CUDA_ERROR_{name}" if name else "an error")
    return f"{outcome['function']} returns {name} ({outcome['code']})", remedy
