"""Pods take turns on a card, with nothing to keep them from each other's memory."""

from . import nvidia_plugin
from .base import NodeClass

CLASS = NodeClass(
    name="time_slicing",
    also_labelled={},
    resources=nvidia_plugin.shared_resources,
    registers=(nvidia_plugin.SHARED,),
    plugin=lambda context: nvidia_plugin.plugin(context, "time_slicing", "timeSlicing"),
    in_force=nvidia_plugin.replicas_in_force,
    sharing_strategy="time-slicing",
    suits_runtime_class=True,
    skips_dgx_display=True,
    shares_contexts=True,
)
