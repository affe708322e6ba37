"""AMD's and Intel's device plugins: a pod gets the device files of each of its cards."""

import threading
from pathlib import Path

from lab.standins.cluster import kubelet, process

DRIVERS = Path("/sys/bus/pci/drivers")
RESOURCES = {"amdgpu": "amd.com/gpu", "i915": "gpu.intel.com/i915"}


def main(words: list[str]) -> None:
    """Serve the cards of the driver that the image names. Without the host's /sys, there are none."""
    process.exit_on_sigterm()
    driver = words[0]
    cards = {
        card.name: [f"/dev/dri/{each.name}" for each in card.glob("drm/*")] for card in DRIVERS.glob(f"{driver}/0*")
    }
    # Intel's looks for the files itself.
    cards = {name: files for name, files in cards.items() if driver == "amdgpu" or Path(files[0]).exists()}
    if not cards:
        threading.Event().wait()

    def allocate(containers: list[list[str]]) -> list[kubelet.Grant]:
        shared = ["/dev/kfd"] * (driver == "amdgpu")
        return [kubelet.Grant(devices=[*shared, *(f for name in names for f in cards[name])]) for names in containers]

    kubelet.serve(kubelet.Plugin(RESOURCES[driver], f"{driver}.sock", list(cards), allocate))
