"""What the programs share as processes: Go's command lines, logging and signals."""

import os
import signal
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

Defaults = Mapping[str, bool | int | str]
GLOG: Defaults = {
    **{"logtostderr": False, "alsologtostderr": False, "v": 0},
    **dict.fromkeys(("stderrthreshold", "vmodule", "log_backtrace_at", "log_dir"), ""),
}
BOOLEANS = {
    **dict.fromkeys(("1", "t", "T", "true", "TRUE", "True"), True),
    **dict.fromkeys(("0", "f", "F", "false", "FALSE", "False"), False),
}


def log(message: object) -> None:
    """Write a line of the container's log."""
    print(message, file=sys.stderr, flush=True)


def is_privileged() -> bool:
    """Tell whether the container is privileged, by a capability that nothing else gives it: CAP_SYS_PTRACE."""
    return bool(int(Path("/proc/self/status").read_text().partition("CapEff:")[2].split()[0], 16) >> 19 & 1)


def exit_on_sigterm() -> None:
    """End on SIGTERM, which a container's first process would otherwise ignore."""
    signal.signal(signal.SIGTERM, lambda _number, _frame: os._exit(0))


def restart_on_sighup(clean_up: Callable[[], None] = lambda: None) -> None:
    """Start over on SIGHUP, so that the config is read again."""

    def restart(_number: int, _frame: object) -> None:
        clean_up()
        os.execv(sys.executable, sys.orig_argv)

    signal.signal(signal.SIGHUP, restart)


def _typed(name: str, text: str, default: bool | int | str) -> bool | int | str:
    try:
        return BOOLEANS[text] if isinstance(default, bool) else type(default)(text)
    except (KeyError, ValueError):
        sys.exit(f'invalid value "{text}" for flag -{name}: parse error')


def given(words: list[str], defaults: Defaults, *, pflag: bool = False) -> dict[str, Any]:
    """Return the flags that a command line sets, read as Go's flag package or pflag does. Exit on a bad one."""
    names = {name.replace("_", "-") if pflag else name: name for name in defaults}
    found, rest = {}, iter(words)
    for word in rest:
        if word == "--" or not (pflag or word.startswith("-")):
            break
        if not word.startswith("-"):
            continue
        spelt, has_value, text = word.removeprefix("-").removeprefix("-").partition("=")
        if pflag and len(spelt) > 1 and not word.startswith("--"):
            sys.exit(f"unknown shorthand flag: '{spelt[0]}' in {word}")
        name = names.get(spelt.replace("_", "-") if pflag else spelt)
        if name is None:
            sys.exit(f"unknown flag: --{spelt}" if pflag else f"flag provided but not defined: -{spelt}")
        value = text if has_value else "true" if isinstance(defaults[name], bool) else next(rest, None)
        if value is None:
            sys.exit(f"flag needs an argument: {word}")
        found[name] = _typed(name, value, defaults[name])
    return found


def from_environment(defaults: Defaults) -> dict[str, Any]:
    """Return the flags that are set by the variable of the same name, such as CONFIG_FILE for config-file."""
    texts = {name: os.getenv(name.upper().replace("-", "_")) for name in defaults}
    return {name: _typed(name, text, defaults[name]) for name, text in texts.items() if text}


def refuse_unsimulated(flags: Mapping[str, Any], *names: str) -> None:
    """Exit if a flag is set that the real program takes and the stand-in would only pretend to."""
    for name in names:
        if flags.get(name):
            sys.exit(f"the lab does not simulate --{name}")
