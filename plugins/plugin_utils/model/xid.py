"""What each Xid and SXid code asks for, after the first action in NVIDIA's catalogue of October 2025."""

from .health import Remedy, Severity

FATAL: dict[Remedy, frozenset[int]] = {
    "reset": frozenset({46, 48, 62, 64, 74, 95, 109, 110, 119, 120, 136, 140, 143, 155, 156, 158}),
    "reboot": frozenset({79, 151}),
    "inspect": frozenset({54, 142}),
}
RECOVERY_CHANGED = 154  # its line names the driver's new recovery action

_OF_NVLINK = range(144, 151)  # the line says whether it is fatal
_OF_THE_APPLICATION = frozenset(
    {8, 11, 13, 25, 31, 32, 39, 40, 41, 60, *range(68, 73), 75, 76, 77, 80, *range(82, 87), 88, 89, 94}
    | {*range(96, 106), *range(126, 136), 139}
)
_TO_IGNORE = frozenset({14, 37, 38, 43, 44, 63, 66, 67, 92, 93, 106, 107, 108, 121, 137, 141, 152, 153, 157, 160, 161})
_AFTER_ANOTHER = 45  # the driver has cleaned up after an earlier error, or after a process that was killed
_ALWAYS_FATAL_SXID = frozenset({10003, 12020, 22003, 22011, *range(23001, 23018)})


def of_card(code: int, says_fatal: bool) -> tuple[Severity, Remedy]:
    for remedy, codes in FATAL.items():
        if code in codes:
            return "fatal", remedy
    if code in _OF_NVLINK:
        return ("fatal", "reset") if says_fatal else ("info", "none")
    harmless = code in _OF_THE_APPLICATION or code in _TO_IGNORE or code == _AFTER_ANOTHER
    return ("info", "none") if harmless else ("warning", "inspect")


def of_switch(code: int, says_fatal: bool) -> tuple[Severity, Remedy]:
    return ("fatal", "reboot") if says_fatal or code in _ALWAYS_FATAL_SXID else ("warning", "none")
