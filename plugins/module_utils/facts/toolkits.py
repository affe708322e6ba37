"""NVIDIA's container toolkit, with the CDI specs made by it, and the CUDA toolkits."""

import os
import re
import shutil
from typing import Dict, List

from ..machine import Facts, Machine
from .kernels import DRIVER_VERSION

CONFIG = "/etc/nvidia-container-runtime/config.toml"
CUDA = "/usr/local/cuda"


def container_toolkit(machine: Machine) -> Facts:
    cli = machine.run(["nvidia-container-cli", "--version"])
    version = re.search(r"version: (\d+\.\d+\.\d+)", cli.out) if cli.rc == 0 else None
    return {
        "version": version.group(1) if version else "",
        "runtime": machine.which("nvidia-container-runtime"),
        "ctk": machine.which("nvidia-ctk"),
        "linked": bool(machine.link("/dev/char/195:255")),  # nvidiactl
        "cdi": _cdi_specs(machine),
        # A device plugin and the GPU Operator write specs of kinds of their own.
        "has_cdi_devices": any("nvidia.com/gpu" in machine.read(path) for path in _cdi_files(machine)),
    }


def _cdi_files(machine: Machine) -> List[str]:
    paths = machine.glob("/etc/cdi/*") + machine.glob("/var/run/cdi/*")
    return [path for path in paths if path.endswith((".yaml", ".json"))]


def _cdi_specs(machine: Machine) -> Facts:
    specs = {}
    for path in _cdi_files(machine):
        text = machine.read(path)
        driver = re.search(r"lib(?:cuda|nvidia-ml)\.so\.({})".format(DRIVER_VERSION), text)
        schema = re.search(r"""cdiVersion["']?:\s*["']?([\d.]+)""", text)
        if driver and re.search(r"""kind["']?:\s*["']?nvidia\.com/gpu\b""", text):
            numbered = _numbered_devices(text)
            specs[path] = {
                "driver": driver.group(1),
                "schema": schema.group(1) if schema else "",
                "numbered": bool(numbered),
                "renumbered": _renumbered(machine, numbered),
            }
    return specs


def _numbered_devices(spec: str) -> Dict[str, str]:
    """Return the major number that a spec, in YAML or JSON, gives each kind of device whose number is not fixed."""
    found = {}
    for entry in re.split(r"[{}]|^\s*- ", spec, flags=re.M):
        kind = re.search(r"""\bpath["']?:\s*["']?/dev/(nvidia-(?:uvm|caps-imex-channels|caps|nvswitch))""", entry)
        major = re.search(r"""\bmajor["']?:\s*["']?(\d+)""", entry)
        if kind and major:
            found[kind.group(1)] = major.group(1)
    return found


def _renumbered(machine: Machine, numbered: Dict[str, str]) -> List[str]:
    now = {name: major for major, name in re.findall(r"^\s*(\d+) (nvidia\S+)", machine.read("/proc/devices"), re.M)}
    return sorted(kind for kind, major in numbered.items() if now.get(kind, major) != major)


def cuda(machine: Machine) -> Facts:
    """A toolkit counts when its own compiler names the release that its folder does."""
    releases = []
    for folder in machine.glob(CUDA + "-[0-9]*.[0-9]*"):
        release = folder.rpartition("-")[2]
        if "release {},".format(release) in machine.run([machine.root + folder + "/bin/nvcc", "-V"]).out:
            releases.append(release)
    link = machine.link(CUDA)
    folders = [machine.root + path for path in ("/usr/local", "/var/cache") if machine.exists(path)]
    return {
        "releases": releases,
        "link": link,
        "default": os.path.basename(machine.resolve(CUDA)).partition("cuda-")[2] if link else "",
        "is_folder": not link and machine.exists(CUDA),
        "free_gib": min((shutil.disk_usage(folder).free // 2**30 for folder in folders), default=0),
    }
