"""Pods run on a card at once, and NVIDIA's Multi-Process Service holds each to an equal part of it."""

from ..model.errors import FleetError
from ..model.settings import Settings
from ..model.values import numbers
from . import nvidia_plugin
from .base import Leftovers, NodeClass, NodeContext, Proof

_FIRST_CUDA, _ITS_DRIVER = "11.5", "495.29.05"  # the first that limits a client's memory
_INSTEAD = "use gpu_class=time_slicing"
_LEAST_SHARE_MIB = 512


def _resources(settings: Settings, memory: list[int]) -> dict[str, int]:
    resources, replicas = nvidia_plugin.shared_resources(settings, memory), settings["gpu_replicas"]
    size = min(filter(None, memory), default=0)  # a card that shares the system's memory shows none, and has no limit
    if size and size // replicas < _LEAST_SHARE_MIB:
        raise FleetError(
            f"gpu_replicas is {replicas}, which leaves each pod {size // replicas} MiB of a card's {size}: too little "
            "for a CUDA context.",
            f"Lower it to {size // _LEAST_SHARE_MIB} or less, or {_INSTEAD}.",
        )
    return resources


def _misfits(context: NodeContext) -> list[FleetError]:
    errors = []
    architectures = {card["architecture"]: card["model"] for card in context.cards}
    for old in sorted(architectures.keys() & {"Kepler", "Maxwell", "Pascal"}):
        errors.append(
            FleetError(f"MPS needs Volta or later, but the {architectures[old]} is {old}.", f"Instead, {_INSTEAD}.")
        )
    if (driver := context.driver) and numbers(driver)[0] < numbers(_ITS_DRIVER)[0]:
        errors.append(
            FleetError(
                f"MPS needs CUDA {_FIRST_CUDA}, and so driver {_ITS_DRIVER} or later, but the driver is {driver}.",
                f"Set gpu_driver_version, or {_INSTEAD}.",
            )
        )
    cuda = context.settings["gpu_cuda_version"]
    if cuda and numbers(cuda) < numbers(_FIRST_CUDA):
        errors.append(
            FleetError(
                f"MPS needs CUDA {_FIRST_CUDA} or later, but gpu_cuda_version is {cuda}.", f"Raise it, or {_INSTEAD}."
            )
        )
    most = 16 if "Volta" in architectures else 48
    if (replicas := context.settings["gpu_replicas"]) > most:
        errors.append(
            FleetError(
                f"gpu_replicas is {replicas}, but MPS serves at most {most} pods on these cards.",
                f"Lower it, or {_INSTEAD}.",
            )
        )
    return errors


CLASS = NodeClass(
    name="mps",
    also_labelled={},
    resources=_resources,
    registers=(nvidia_plugin.SHARED,),
    # One server has all the cards, and serves one user id at a time: the proof's would wait, and make others wait.
    proof=Proof(
        limit_mib=lambda settings, memory, request: max(memory) // settings["gpu_replicas"],
        alone=True,
        sees_every_card=True,
    ),
    plugin=lambda context: nvidia_plugin.plugin(context, "mps", "mps"),
    in_force=nvidia_plugin.replicas_in_force,
    misfits=_misfits,
    # A daemon that is killed leaves the cards in exclusive mode.
    leftovers=Leftovers(
        paths=(f"{nvidia_plugin.MPS_ROOT}/shm", nvidia_plugin.MPS_ROOT),
        card_commands=(("nvidia-smi", "--compute-mode=DEFAULT"),),
    ),
    sharing_strategy="mps",
    pods_need_plugin=True,
    suits_runtime_class=True,
    skips_dgx_display=True,
)
