"""Whole cards, through NVIDIA's device plugin."""

from . import nvidia_plugin
from .base import NodeClass

_RESOURCE = "nvidia.com/gpu"

CLASS = NodeClass(
    name="exclusive",
    also_labelled={"classify": "nvidia-gpu-plugin"},
    resources=lambda settings, memory: {_RESOURCE: len(memory)},
    registers=(_RESOURCE,),
    plugin=lambda context: nvidia_plugin.plugin(context, "exclusive"),
    suits_runtime_class=True,
    skips_dgx_display=True,
)
