"""What every merge into a runtime's config is asked, and what it answers."""

import posixpath
import re
from collections.abc import Container
from dataclasses import dataclass, field

from ..errors import FleetError
from ..values import MAX_DEPTH, Data

MAX_BYTES = 1 << 20
MEND = "Mend the file; nothing was changed."


@dataclass(frozen=True)
class Wanted:
    """What to ask of the config. Whatever is None or empty is left as it is."""

    nvidia_binary: str | None = None
    nvidia_default: bool = False
    replace_default: bool = False  # nvidia may take the place of a default such as kata
    drop_default: bool = False  # where nvidia is the default, the stock runtime takes its place
    systemd_cgroup: bool | None = None
    sandbox_image: str | None = None
    upstream_cni: bool = False
    enable_cri: bool = False
    options: Data = field(default_factory=dict)


@dataclass(frozen=True)
class Merge:
    path: str
    text: str
    changes: list[str]
    runtimes: Data  # what the daemon must report once it has read `text`
    notes: list[str] = field(default_factory=list)  # worth reporting, but left as it is
    binary: str = ""  # the nvidia runtime's program, as the resulting config names it
    companion: "Merge | None" = None  # a change to containerd's root file, to be written before `path`


class OtherDefaultError(FleetError):
    """Somebody chose another default runtime. The name of the consent depends on the caller."""

    def __init__(self, name: str, default: str, consent: str = "gpu_runtime_replace_default") -> None:
        self.name, self.default = name, default
        super().__init__(
            f"{name} makes {default} the default runtime, but nvidia is to be the default.",
            f"If its containers can do without that default, set {consent}=true.",
        )


def choose_default(
    current: str, program: object, stock: Container[str], wanted: Wanted, name: str, fallback: str = "runc"
) -> str:
    """Return the default runtime to have. `current` runs `program`. One of the `stock` runtimes gives way unasked."""
    is_nvidias = current == "nvidia" or (current not in stock and runs_nvidia(program))
    if wanted.nvidia_default and wanted.nvidia_binary and not is_nvidias:
        if current not in stock and not wanted.replace_default:
            raise OtherDefaultError(name, current)
        return "nvidia"
    return fallback if wanted.drop_default and is_nvidias else current


def runs_nvidia(program: object) -> bool:
    """Say whether it is the host's own nvidia-container-runtime, or one of its variants for a single mode."""
    name = posixpath.basename(str(program))
    return name.startswith("nvidia-container-runtime") and not belongs_to_operator(str(program))


def binary_notes(binary: str, wanted: Wanted, name: str) -> list[str]:
    """Report an nvidia runtime that is not ours. The bare name of our program counts as ours."""
    ours = wanted.nvidia_binary
    if not ours or binary in (ours, posixpath.basename(ours)):
        return []
    owner = ", which belongs to the GPU Operator" if belongs_to_operator(binary) else ""
    return [f"In {name}, the nvidia runtime is {binary or 'a shim'}{owner}, not {ours}. It was kept."]


def belongs_to_operator(binary: str) -> bool:
    return binary.startswith("/usr/local/nvidia/")


def text_of(file: Data, name: str) -> str:
    """Return the text of a file as `Machine.user_file` gives it, or as a filter got it."""
    problem = file.get("error") or _problem(file["text"])
    if problem:
        raise FleetError(f"{name} can't be used: {problem}.", MEND)
    return str(file["text"])


def _problem(text: str) -> str:
    if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
        return "it is larger than 1 MiB"
    # Ansible hands on bytes that it could not decode as lone surrogates, and UTF-16 is full of zero bytes.
    found = re.search("[\0\ud800-\udfff]", text)
    return f"it is not UTF-8 text ({place(text, found.start())})" if found else ""


def within_limit(text: str, name: str) -> str:
    """Never write a file that the next run would refuse."""
    if len(text.encode()) > MAX_BYTES:
        raise FleetError(f"{name} would grow larger than 1 MiB.", "Shorten it; nothing was changed.")
    return text


def too_deep(name: str) -> FleetError:
    return FleetError(f"{name} is nested more than {MAX_DEPTH} deep.", MEND)


def place(text: str, offset: int) -> str:
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    return f"line {line}, column {column}"
