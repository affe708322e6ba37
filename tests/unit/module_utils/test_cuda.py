"""What a host says of CUDA: whether it starts, what ails a card, which cards are idle, and a CDI spec's numbers."""

import json
import sys

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils.cuda import idle
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts import everything, gpu, toolkits

from tests.unit.module_utils.test_gpu_facts import CLOSED, UID, VERSION

ROW = "GPU-1, {}, 24512, 550.163.01, 00000000:02:00.0, [N/A], {}\n"
LISTING = """GPU 0: Tesla T4 (UUID: GPU-a)
GPU 1: Tesla T4 (UUID: GPU-b)
GPU 2: Tesla T4 (UUID: GPU-c)
GPU 3: NVIDIA A100 (UUID: GPU-d)
  MIG 3g.20gb     Device  0: (UUID: MIG-1)
  MIG 3g.20gb     Device  1: (UUID: MIG-2)
"""
NODES = [{"path": "/dev/nvidiactl", "major": 195}, {"path": "/dev/nvidia-uvm-tools", "major": 510, "minor": 1}]
HEAD = "cdiVersion: 0.7.0\nkind: nvidia.com/gpu\nhostPath: /usr/lib/libcuda.so.580.95.05\n"
SPECS = {
    "block": HEAD + "nodes:\n  - major: 195\n    path: /dev/nvidiactl\n  - major: 510\n    path: /dev/nvidia-uvm\n",
    "flow": HEAD + "nodes:\n  - {path: /dev/nvidia-uvm, major: 510}\n  - {path: /dev/nvidiactl, major: 195}\n",
    "quoted": HEAD + "nodes:\r\n  - path: '/dev/nvidia-uvm'\r\n    major: '510'\r\n",
    "json": json.dumps({"kind": "nvidia.com/gpu", "nodes": NODES, "hostPath": "libcuda.so.580.95.05"}),
}


def smi(host, name, cells, report=""):
    host.write(VERSION, CLOSED)
    host.write("/query", ROW.format(name, cells))
    host.write("/report", report)
    host.program("nvidia-smi", "case $1 in -q) cat report;; *) cat query;; esac")
    return gpu.driver(host.machine, "6.1.0", 10)["smi"]


@pytest.mark.parametrize(
    ("cells", "mode", "reset"),
    [
        ("Default, P8, 35", "Default", False),
        ("Exclusive_Process, P0, [N/A]", "Exclusive_Process", False),
        ("Default, [GPU requires reset], [GPU requires reset]", "Default", True),
    ],
)
def test_compute_mode_and_a_pending_reset(host, cells, mode, reset):
    (card,) = smi(host, "Tesla T4", cells)["gpus"]
    assert (card["compute_mode"], card["needs_reset"]) == (mode, reset)
    assert "nvidia-smi -q" not in host.calls()


@pytest.mark.parametrize("name", ["NVIDIA A10-24Q", "GRID A100D-1-10C", "NVIDIA H100XM-80C"])
@pytest.mark.parametrize("status", ["Unlicensed (Restricted)", "Unlicensed", "Licensed (Expiry: N/A)"])
def test_a_vgpus_licence(host, name, status):
    found = smi(host, name, "Default, P0, [N/A]", f"        License Status                    : {status}\n")
    assert found["unlicensed"] == (status if status.startswith("Un") else "")


@pytest.mark.parametrize(("uvm", "how", "asked"), [(1, None, 1), (0, None, 0), (0, "start", 1), (1, "skip", 0)])
def test_observing_never_has_cuda_load_a_module(host, monkeypatch, uvm, how, asked):
    smi(host, "Tesla T4", "Default, P8, 35")
    host.program("python", prints="3 CUDA_ERROR_NOT_INITIALIZED\n")
    monkeypatch.setattr(sys, "executable", "python")
    if uvm:
        host.write("/sys/module/nvidia_uvm/refcnt", "0")
    found = everything.facts(host.machine, 10, None, {"cuda": how})["driver"]["cuda"]
    assert found == ({"function": "cuInit", "code": 3, "name": "CUDA_ERROR_NOT_INITIALIZED"} if asked else None)


def idle_host(host, **modes):
    """GPU-a runs something, and GPU-d is split. Each of `modes` is a card's MIG mode and compute mode."""
    modes = {**dict.fromkeys("abc", "[N/A], Default"), "d": "Enabled, Default", **modes}
    host.write(VERSION, CLOSED)
    host.write("/listing", LISTING)
    host.write("/query", "".join(f"GPU-{card}, T4, 1, 550, 01, {cells}\n" for card, cells in modes.items()))
    host.program("nvidia-smi", "case $1 in -L) cat listing;; --query-gpu*) cat query;; --query-c*) echo GPU-a;; esac")
    host.write("/proc/driver/nvidia/gpus/1/information", "GPU UUID: \t GPU-b\nDevice Minor: \t 12\n")
    host.write("/proc/driver/nvidia/gpus/2/information", "GPU UUID: \t GPU-c\nDevice Minor: \t 1\n")


def container(host, pid, cgroup, *devices):
    host.write(f"/proc/{pid}/cgroup", f"0::/{cgroup}/a.scope\n")
    host.write(
        f"/proc/{pid}/mountinfo", "1 2 8:1 /usr/lib/libnvidia-ml.so.550.163.01 /usr/lib/libnvidia-ml.so.550 ro\n"
    )
    host.path(f"/proc/{pid}/ns/mnt").symlink_to(f"mnt:[{pid}]")
    for name in ("nvidiactl", *devices):
        host.write(f"/proc/{pid}/root/dev/{name}", "")


def test_a_card_is_idle_unless_it_runs_something_or_was_given_to_a_job(host):
    idle_host(host)
    container(host, 40, f"kubepods-pod{UID.replace('-', '_')}.slice", "nvidia12")
    container(host, 41, f"kubepods-pod{UID[::-1]}.slice", "nvidia1", "nvidia12")  # the plugin
    assert idle.devices(host.machine, []) == ["GPU-b", "GPU-c", "MIG-1", "MIG-2"]
    assert idle.devices(host.machine, [UID]) == ["GPU-c", "MIG-1", "MIG-2"]
    assert idle.devices(host.machine, None) == ["MIG-1", "MIG-2"]
    container(host, 42, "docker-1", "nvidia1")
    assert idle.devices(host.machine, []) == ["GPU-b", "MIG-1", "MIG-2"]
    assert gpu.driver(host.machine, "6.1.0", 10)["in_pods"] == sorted([UID, UID[::-1]])


@pytest.mark.parametrize(
    ("cells", "in_service", "used"),
    [
        ("Enabled, Default", False, False),
        ("[N/A], Prohibited", False, False),
        ("[N/A], Exclusive_Process", False, True),
        ("[N/A], Exclusive_Process", True, False),
    ],
)
def test_a_card_that_is_set_aside_is_given_no_work(host, cells, in_service, used):
    idle_host(host, b=cells)
    assert ("GPU-b" in idle.devices(host.machine, None, in_service)) == used


@pytest.mark.parametrize("text", SPECS.values(), ids=SPECS)
@pytest.mark.parametrize(("now", "renumbered"), [("510 nvidia-uvm", []), ("508 nvidia-uvm", ["nvidia-uvm"]), ("", [])])
def test_a_specs_major_numbers_are_held_against_the_kernels(host, text, now, renumbered):
    host.write("/etc/cdi/nvidia.yaml", text)
    host.write("/proc/devices", f"Character devices:\n195 nvidia\n{now}\n511 nvidia-nvswitch\n")
    spec = toolkits.container_toolkit(host.machine)["cdi"]["/etc/cdi/nvidia.yaml"]
    assert (spec["numbered"], spec["renumbered"]) == (True, renumbered)
