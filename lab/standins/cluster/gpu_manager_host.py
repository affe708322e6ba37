"""What gpu-manager needs of its host: mounts, a runtime's socket, cgroup v1 and the driver."""

import json
import os
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from lab.standins import inject, kernel, nvml
from lab.standins.cluster.api import Object

DRIVERS = Path("/etc/gpu-manager/vdriver")
HOST_USR = Path("/usr/local/host")
CGROUPS = Path("/sys/fs/cgroup/memory")
POD_CGROUPS = {"cgroupfs": "kubepods", "systemd": "kubepods.slice"}


def require_mounts(*folders: str | Path) -> None:
    """Exit unless each folder is a mount."""
    lines = Path("/proc/self/mountinfo").read_text().splitlines()
    mounted = {Path(line.split()[4]) for line in lines}
    for folder in folders:
        if Path(folder).resolve() not in mounted:
            sys.exit(f"{folder} is not mounted from the host")


def _view_as_host() -> Object:
    os.chroot("/proc/1/root")
    return nvml.view()


def driver() -> Object:
    """Return what NVML reports. The simulated kernel shows only in the host's own tree, reached through its PID 1."""
    if not os.path.lexists(HOST_USR / "lib/x86_64-linux-gnu/libnvidia-ml.so.1"):
        sys.exit(f"Can't initialize nvml library: no libnvidia-ml.so.1 below {HOST_USR}")
    if not os.access("/proc/1/root/etc/lab", os.R_OK):
        sys.exit("gpu-manager must be privileged, and needs hostPID")
    with ProcessPoolExecutor(1) as pool:
        view = pool.submit(_view_as_host).result()
    if problem := nvml.problem(view) or (not view["cards"] and "no device found"):
        sys.exit(f"Can't initialize nvml library: {problem}")
    return view


def copy_driver() -> None:
    """Fill the two folders that pods get at /usr/local/nvidia: one for fractions and one for whole cards."""
    library = HOST_USR / kernel.CUDA_LIBRARY.relative_to("/usr")
    for name in ("nvidia", "origin"):
        for folder in ("bin", "lib", "lib64"):
            (DRIVERS / name / folder).mkdir(parents=True, exist_ok=True)
        inject.write_program(DRIVERS / name / "bin/nvidia-smi", "smi")
        inject.write_program(DRIVERS / name / "bin/cuda-driver", "cuda_calls")
        # A new file, as running pods have the old one mapped.
        copy = DRIVERS / name / "lib64" / library.name
        copy.unlink(missing_ok=True)
        if library.exists():
            shutil.copy(library, copy)


def standin_mounts(file: Path, view: Object, driver_folder: Path) -> dict[str, str]:
    """Write a container's view, and return the mounts by which the simulated nvidia-smi and libcuda run and find it."""
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(view))
    own = {str(nvml.INJECTED): str(file), inject.CUDA_DRIVER: str(driver_folder / "bin/cuda-driver")}
    return own | inject.HOSTS_FOLDERS
