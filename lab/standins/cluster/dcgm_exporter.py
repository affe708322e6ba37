"""dcgm-exporter, which holds the cards as the real one does."""

import os
from pathlib import Path

from lab.standins import mig, nvml
from lab.standins.cluster import extender, kubelet, process


def main(_words: list[str]) -> str | None:
    """Serve a metric for each card, and the resource names that it was told."""
    process.exit_on_sigterm()
    if not nvml.INJECTED.exists():
        return "the libdcgm.so.4 library could not load libnvidia-ml.so.1"
    if (
        os.getenv("DCGM_EXPORTER_KUBERNETES") == "true"
        and not Path("/var/lib/kubelet/pod-resources/kubelet.sock").exists()
    ):
        return "no kubelet socket"
    cards = nvml.view()["cards"]
    if any(map(mig.devices, cards)) and not process.is_privileged():
        return "Cannot perform the requested operation because of insufficient permissions"
    kubelet.hold(cards)
    lines = [f"# resources: {os.getenv('NVIDIA_RESOURCE_NAMES', '')}"]
    lines += [f'DCGM_FI_DEV_FB_FREE{{UUID="{card["uuid"]}"}} {card["memory"]}' for card in cards]
    pages = {"/health": "OK", "/metrics": "\n".join(lines)}
    extender.serve("", int(os.getenv("DCGM_EXPORTER_LISTEN", ":9400").rpartition(":")[2]), pages, {})
    return None
