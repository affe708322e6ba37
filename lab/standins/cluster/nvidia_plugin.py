"""NVIDIA's device plugin: whole cards, their MIG devices, or replicas of them under time-slicing or MPS."""

import socket
import threading
from functools import partial

from lab.standins import mig, nvml, sickness
from lab.standins.cluster import kubelet, nvidia_config, process
from lab.standins.cluster.api import Object
from lab.standins.cluster.nvidia_config import MPS, Sharing

UNSIMULATED = ("gdrcopy-enabled", "gds-enabled", "mofed-enabled", "imex-required")
SPARED_XIDS = {13, 31, 43, 45, 68, 109}
FLAGS: process.Defaults = {
    **{"config-file": "", "mig-strategy": "none", "fail-on-init-error": True, "pass-device-specs": False},
    **{"device-list-strategy": "envvar", "device-id-strategy": "uuid", "device-discovery-strategy": "auto"},
    **{"mps-root": "", "nvidia-driver-root": "/", "driver-root": "/", "nvidia-dev-root": "", "dev-root": ""},
    **{"shared-devices-allocation-policy": "distributed"},
    **dict.fromkeys(UNSIMULATED, False),
}
CHOICES = {
    "mig-strategy": {"none", "single", "mixed"},
    "device-list-strategy": {"envvar", "volume-mounts"},
    "device-id-strategy": {"uuid", "index"},
    "device-discovery-strategy": {"auto", "nvml"},
    "shared-devices-allocation-policy": {"distributed", "packed"},
}


def _invalid(flags: Object, sharing: Sharing) -> str | None:
    for name, choices in CHOICES.items():
        if set(flags[name].split(",")) - choices:
            return f"invalid --{name} option: {flags[name]}"
    if sharing.mps and flags["mig-strategy"] == "mixed":
        return "using --mig-strategy=mixed is not supported with MPS"
    if sharing.mps and not flags["mps-root"]:
        return "using MPS requires --mps-root to be specified"
    return None


def _grant(flags: Object, sharing: Sharing, devices: dict[str, Object], wanted: list[str]) -> kubelet.Grant:
    refusal = f'invalid allocation request for "{sharing.resource}": invalid request'
    if unknown := set(wanted) - devices.keys():
        raise kubelet.RefusalError(f"{refusal}: unknown device: {min(unknown)}")
    if sharing.only_one and len(wanted) > 1:
        raise kubelet.RefusalError(f"{refusal}: maximum request size for shared resources is 1; found {len(wanted)}")
    key = "uuid" if flags["device-id-strategy"] == "uuid" else "minor"
    names = list(dict.fromkeys(str(devices[device][key]) for device in wanted))
    grant = kubelet.listing(names, flags["device-list-strategy"])
    if flags["pass-device-specs"]:
        grant.devices = ["/dev/nvidiactl", *{f"/dev/nvidia{devices[device]['minor']}" for device in wanted}]
    if sharing.mps:
        grant.variables["CUDA_MPS_PIPE_DIRECTORY"] = str(MPS / sharing.pipes)
        grant.mounts[str(MPS / sharing.pipes)] = f"{flags['mps-root']}/{sharing.pipes}"
        grant.mounts["/dev/shm"] = f"{flags['mps-root']}/shm"
    return grant


def _check_daemon(sharing: Sharing) -> None:
    if sharing.mps:
        with socket.socket(socket.AF_UNIX) as control:
            # The real check goes through the daemon's shared memory.
            if control.connect_ex(str(MPS / sharing.pipes / "control")) or not (MPS / "shm").samefile("/dev/shm"):
                raise ConnectionError("error waiting for MPS daemon: error checking MPS daemon health")
        process.log("MPS daemon is healthy")


class Watch:
    """Like the real plugin, drops a card for good at any Xid but a few, and knows of none from before its start."""

    def __init__(self, devices: dict[str, Object]) -> None:
        self.devices, self.known = devices, self._xids()
        self.dropped: set[str] = set()

    @staticmethod
    def _xids() -> set[tuple[str, int]]:
        return {(card["uuid"], code) for card in nvml.view()["cards"] for code in sickness.xids(card.get("faults", []))}

    def unhealthy(self) -> set[str]:
        """Name the devices of those cards."""
        now = self._xids()
        self.dropped |= {uuid for uuid, code in now - self.known if code not in SPARED_XIDS}
        self.known = now
        return {name for name, card in self.devices.items() if card["uuid"] in self.dropped}


def _serve_mig(flags: Object, sharing: Sharing, parts: list[Object]) -> str | None:
    if not process.is_privileged():  # the runtime's default mode ignores NVIDIA_MIG_MONITOR_DEVICES
        return "error building MIG device map: error getting MIG profile: Insufficient Permissions"
    devices = {each["uuid"]: each for each in parts}
    plugins = [
        kubelet.Plugin(
            f"nvidia.com/mig-{name}",
            f"nvidia-mig-{name}.sock",
            [each["uuid"] for each in parts if each["name"] == name],
            lambda containers: [_grant(flags, sharing, devices, wanted) for wanted in containers],
        )
        for name in {each["name"] for each in parts}
    ]
    kubelet.serve(*plugins)
    return None


def main(words: list[str]) -> str | None:
    """Serve the cards that the nvidia runtime injected."""
    process.exit_on_sigterm()
    process.restart_on_sighup()
    chosen = process.from_environment(FLAGS) | process.given(words, FLAGS)
    from_file, sharing = nvidia_config.load(chosen.get("config-file", ""))
    flags = {**FLAGS, **from_file, **chosen}
    process.refuse_unsimulated(flags, *UNSIMULATED)
    if problem := _invalid(flags, sharing):
        return f"error starting plugins: unable to validate flags: {problem}"
    if not nvml.INJECTED.exists():
        process.log("Incompatible strategy detected auto")
        process.log("If this is a GPU node, did you configure the NVIDIA Container Toolkit?")
        if flags["fail-on-init-error"]:
            return "error starting plugins: error getting plugins: invalid device discovery strategy"
    cards = nvml.view()["cards"]
    if not cards:
        process.log("No devices found. Waiting indefinitely.")
        threading.Event().wait()
    kubelet.hold(cards)
    if flags["mig-strategy"] == "mixed" and (parts := [each for card in cards for each in mig.devices(card)]):
        return _serve_mig(flags, sharing, parts)
    suffixes = [f"::{replica}" for replica in range(sharing.replicas)] or [""]
    devices = {card["uuid"] + suffix: card for card in cards for suffix in suffixes}
    kubelet.serve(
        kubelet.Plugin(
            sharing.resource,
            f"nvidia-{sharing.resource.partition('/')[2]}.sock",
            list(devices),
            lambda containers: [_grant(flags, sharing, devices, wanted) for wanted in containers],
            partial(_check_daemon, sharing),
            Watch(devices).unhealthy,
        )
    )
    return None
