"""Adding the cards that a container asks for to its OCI spec."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from lab.standins import infiniband, kernel, mig, nvml, toolkit

MOUNTS = "/var/run/nvidia-container-devices/"

# Where libcuda.c looks for the program that answers its calls.
CUDA_DRIVER = "/usr/lib/gpufleet-lab/cuda-driver"
# Through these, the stand-ins run in an image without Python, and know the host's faults and who else uses a card.
HOSTS_FOLDERS = {f"{nvml.INJECTED.parent}{path}": str(path) for path in ("/usr", kernel.SETTINGS, kernel.USAGE)}
SCRIPT = f"""\
#!/bin/sh
lib=/.nvidia/usr/lib
exec $lib/x86_64-linux-gnu/ld-linux-x86-64.so.2 --library-path $lib/x86_64-linux-gnu \
/.nvidia{Path(sys.executable).resolve()} -IS -c \
"import sys; sys.path.append('$lib/gpufleet-lab'); from lab.standins.%s import main; sys.exit(main(sys.argv[1:]))" "$@"
"""


class InjectionError(Exception):
    """The container can't have what it asks for."""


def visible(view: dict[str, Any], request: str) -> list[dict[str, Any]]:
    """Return the cards that a value of NVIDIA_VISIBLE_DEVICES names."""
    if problem := nvml.problem(view):
        raise InjectionError(f"initialization error: {problem}")
    if request in ("all", "none"):
        return view["cards"] if request == "all" else []
    names = set(request.split(","))
    parts = [
        {**card, "instances": its}
        for card in view["cards"]
        if (its := [d for d in mig.devices(card) if d["uuid"] in names])
    ]
    names -= {device["uuid"] for card in parts for device in card["instances"]}
    if unknown := names - {name for card in view["cards"] for name in (card["uuid"], str(card["minor"]))}:
        raise InjectionError(f"device error: {min(unknown)}: unknown device")
    return parts + [card for card in view["cards"] if names & {card["uuid"], str(card["minor"])}]


def write_program(path: Path, module: str) -> Path:
    """Write a script by which a container runs one of the host's stand-ins."""
    path.write_text(SCRIPT % module)
    path.chmod(0o755)
    return path


def _variable(spec: dict[str, Any], name: str) -> str:
    """Return a variable's value. The last of several counts."""
    return dict(entry.partition("=")[::2] for entry in spec["process"].get("env", [])).get(name, "")


def computes(spec: dict[str, Any]) -> bool:
    """Tell whether a container is to get CUDA's library, as one does that names no capability."""
    named = {name.strip() for name in _variable(spec, "NVIDIA_DRIVER_CAPABILITIES").split(",")} - {""}
    return not named or bool(named & {"compute", "all"})


def requested(spec: dict[str, Any], settings: dict[str, Any]) -> str:
    """Return the cards that a container asks for, by those means that the toolkit's settings accept from it."""
    if settings.get(toolkit.BY_MOUNTS, False):
        targets = [mount["destination"] for mount in spec["mounts"] if mount.get("source") == "/dev/null"]
        if names := [target.removeprefix(MOUNTS) for target in targets if target.startswith(MOUNTS)]:
            return ",".join(names)
    privileged = "CAP_SYS_ADMIN" in spec["process"].get("capabilities", {}).get("bounding", [])
    if privileged or settings.get(toolkit.BY_VARIABLE, True):
        return _variable(spec, "NVIDIA_VISIBLE_DEVICES")
    return ""


def _inject(bundle: Path) -> None:
    spec = json.loads((bundle / "config.json").read_text())
    try:
        request = requested(spec, toolkit.settings())
    except ValueError as error:
        raise InjectionError(f"error loading config: {error}") from error
    if infiniband.UNLIMITED.exists():
        _mount(spec, {str(infiniband.LIBRARY): infiniband.LIBRARY})
        spec["process"]["env"] = [*spec["process"].get("env", []), f"LD_PRELOAD={infiniband.LIBRARY}"]
        (bundle / "config.json").write_text(json.dumps(spec))
    if request in ("", "void"):
        _connect(bundle, spec)  # which containerd may have given cards by CDI
        return
    view = nvml.view()
    view["cards"] = visible(view, request)
    library = kernel.LIBRARY.resolve()
    _mount(spec, {str(library): library, **_simulation(bundle, view)})
    if computes(spec) and kernel.CUDA_LIBRARY.exists():
        _mount(spec, {str(kernel.CUDA_LIBRARY): kernel.CUDA_LIBRARY.resolve()})
    # As in the runtime's default mode, the devices are no mounts. Each is /dev/null under another name.
    devices = ["/dev/nvidiactl", *(f"/dev/nvidia{card['minor']}" for card in view["cards"])]
    devices += ["/dev/nvidia-uvm"] * view["uvm"]
    listed = spec["linux"]["devices"] = spec["linux"].get("devices") or []
    for path in sorted(set(devices) - {each["path"] for each in listed}):
        listed.append({"path": path, "type": "c", "major": 1, "minor": 3, "fileMode": 0o666})
    (bundle / "config.json").write_text(json.dumps(spec))


def _simulation(bundle: Path, view: dict[str, Any]) -> dict[str, str | Path]:
    """Return the mounts that do in a container what the kernel's module does for real cards."""
    (bundle / "view.json").write_text(json.dumps(view))
    return {
        str(nvml.INJECTED): bundle / "view.json",
        **HOSTS_FOLDERS,
        "/usr/bin/nvidia-smi": write_program(bundle / "nvidia-smi", "smi"),
        CUDA_DRIVER: write_program(bundle / "cuda-driver", "cuda_calls"),
    }


def _mount(spec: dict[str, Any], mounts: dict[str, str | Path]) -> None:
    spec["mounts"] = [mount for mount in spec["mounts"] if mount["destination"] not in mounts]
    for target, source in mounts.items():
        options = ["bind", "ro", "private"]
        spec["mounts"].append({"destination": target, "source": str(source), "type": "bind", "options": options})


def _arguments(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--bundle", "-b", type=Path, default=Path())
    parser.add_argument("--log", type=Path)
    return parser.parse_known_args(words)[0]


def connect_cards(words: list[str]) -> None:
    """After NVIDIA's own runtime, make just those cards answer whose devices it gave the container."""
    bundle = _arguments(words).bundle.resolve()
    _connect(bundle, json.loads((bundle / "config.json").read_text()))


def _connect(bundle: Path, spec: dict[str, Any]) -> None:
    if any("/libnvidia-ml.so." in mount["destination"] for mount in spec["mounts"]):
        given, view = {device["path"] for device in spec["linux"].get("devices", [])}, nvml.view()
        view["cards"] = [card for card in view["cards"] if f"/dev/nvidia{card['minor']}" in given]
        _mount(spec, _simulation(bundle, view))
        (bundle / "config.json").write_text(json.dumps(spec))


def edit_bundle(words: list[str]) -> str | None:
    """Edit the bundle that runc's command line names. Return the failure, if any, and log it for containerd."""
    args = _arguments(words)
    try:
        _inject(args.bundle.resolve())
    except InjectionError as error:
        message = f"nvidia-container-cli: {error}"
        if args.log:
            with args.log.open("a") as log:
                log.write(json.dumps({"level": "error", "msg": message}) + "\n")
        return message
    return None
