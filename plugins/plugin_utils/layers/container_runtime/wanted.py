"""What is asked of every runtime's config, and the choice of its default runtime."""

import posixpath
from collections.abc import Container
from dataclasses import dataclass, field

from ...model.errors import FleetError
from ...model.values import Data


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
    enable_cdi: bool = False
    options: Data = field(default_factory=dict)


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
