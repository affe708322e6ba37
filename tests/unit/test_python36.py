"""Code that runs on hosts works on Python 3.6, which neither ruff nor mypy can target."""

import json
import platform
import subprocess
from pathlib import Path

import pytest

from lab import conda
from tests.unit.hosts import CONFIG, T4

REPOSITORY = Path(__file__).resolve().parents[2]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="HOST CODE IS NOT CHECKED ON PYTHON 3.6: needs x86-64")
def test_host_code_compiles_and_runs(host):
    host.pci("01", T4, driver="nvidia")
    host.write("/proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.163.01  Tue\n")
    host.write(CONFIG, "# old\n")
    host.program("nvidia-smi", prints="GPU-1, Tesla T4\u2122, 15360, 550.163.01, 01\n")
    host.program("apt-cache", prints="dkms:\n  Candidate: 3.0\n  Version table:\n     3.0 500\n")
    for name in ("containerd", "systemctl", "kubeadm", "apt-get", "apt-mark", "rpm"):
        host.program(name)
    for name in ("docker", "ctr", "crictl", "nvidia-container-cli"):
        host.program(name, prints=name)
    host.program("dnf", prints="dkms.noarch  3.1-1.el8  epel\n")

    python = conda.install(["python==3.6.15"], "python36") / "bin/python"
    command = [python, "-B", "-m", "tests.unit.module_utils.on_python36", host.root]
    # In the C locale, as under sudo, Python 3.6 takes all text for ASCII.
    done = subprocess.run(command, cwd=REPOSITORY, env={"LC_ALL": "C"}, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr

    seen = json.loads(done.stdout)
    assert seen["python"] == [3, 6]
    assert seen["compiled"] == len(list(REPOSITORY.glob("plugins/module*/**/*.py"))) > 0
    assert seen["cards"][0]["model"] == "Tesla T4"
    assert seen["driver"]["smi"]["gpus"][0]["name"] == "Tesla T4\u2122"
    assert seen["config_files"]["containerd"][CONFIG]["text"] == "# caf\u00e9\n"
    assert seen["kubelet"]["record"]["initialised"] is True
    assert seen["apt"]["versions"] == {"dkms": ["3.0"]}
    assert seen["dnf"]["versions"] == {"dkms": ["3.1-1.el8"]}
    assert seen["proofs"] == ["docker", "ctr", "crictl", "nvidia-container-cli"]
