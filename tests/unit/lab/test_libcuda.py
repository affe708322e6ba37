"""The lab's libcuda, compiled and called as a program would, and what nvidia-smi tells of its contexts."""

import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from lab.cuda_rig import Rig
from lab.standins import cuda_devices, inject, smi

KERNEL = """
.version 3.2
.target sm_35
.address_size 64
.visible .entry fill(.param .u64 out, .param .u32 step) {
    .reg .b32 %r<3>;
    .reg .b64 %rd<2>;
    ld.param.u64 %rd0, [out];
    ld.param.u32 %r0, [step];
    mov.u32 %r1, %tid.x;
    mul.lo.u32 %r2, %r1, %r0;
    mad.wide.u32 %rd1, %r1, 4, %rd0;
    st.global.u32 [%rd1], %r2;
    ret;
}
"""
# It prints what it found, or the first call that failed, and keeps its context until stdin ends.
CLIENT = """
import json, sys
from ctypes import *
kernel, name, threads, extra, skipped = json.loads(sys.argv[1])
cuda = CDLL("libcuda.so.1")

def call(function, *arguments):
    if function != skipped and (code := getattr(cuda, function)(*arguments)):
        assert cuda.cuGetErrorName(code, byref(c_char_p())) == 0
        print(json.dumps([function, code]))
        sys.exit()

def get(kind, function, *arguments):
    call(function, byref(result := kind()), *arguments)
    return result

call("cuInit", 0)
count, device = get(c_int, "cuDeviceGetCount"), get(c_int, "cuDeviceGet", 0)
call("cuDeviceGetName", model := create_string_buffer(99), 99, device)
call("cuCtxSetCurrent", get(c_void_p, "cuDevicePrimaryCtxRetain", device))
if extra:
    call("cuMemFree_v2", get(c_uint64, "cuMemAlloc_v2", c_size_t(extra << 20)))
call("cuMemGetInfo_v2", byref(free := c_size_t()), byref(total := c_size_t()))
function = get(c_void_p, "cuModuleGetFunction", get(c_void_p, "cuModuleLoadData", kernel.encode()), name.encode())
values = [get(c_uint64, "cuMemAlloc_v2", c_size_t(16)), c_uint32(10)]
call("cuLaunchKernel", function, 1, 1, 1, threads, 1, 1, 0, None, (c_void_p * 2)(*map(addressof, values)), None)
call("cuCtxSynchronize")
call("cuMemcpyDtoH_v2", answer := (c_uint32 * 4)(), values[0], c_size_t(16))
found = {"count": count.value, "model": model.value.decode(), "memory": [free.value >> 20, total.value >> 20]}
print(json.dumps({**found, "answer": list(answer)}), flush=True)
sys.stdin.read()
"""
RIGHT = [0, 10, 20, 30]
APPLICATIONS = ["--query-compute-apps=gpu_uuid", "--format=csv,noheader"]


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    return Rig(tmp_path_factory.mktemp("cuda"))


@contextmanager
def client(rig, view, kernel=KERNEL, name="fill", threads=4, extra=0, skipped="", **variables):
    command = [sys.executable, "-ISc", CLIENT, json.dumps([kernel, name, threads, extra, skipped])]
    environment = rig.variables(view) | variables
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield json.loads(process.stdout.readline())


def run(rig, view=None, **options):
    with client(rig, view or rig.view(), **options) as outcome:
        return outcome


def test_the_answer_comes_from_the_kernel(rig):
    assert run(rig) == {"count": 2, "model": "Tesla T4", "memory": [15060, 15360], "answer": RIGHT}
    assert run(rig, kernel=KERNEL.replace("mul.lo", "add"))["answer"] == [10, 11, 12, 13]


@pytest.mark.parametrize(
    ("options", "failure"),
    [
        ({"kernel": KERNEL.replace("mul.lo", "mul.low")}, ["cuModuleLoadData", 218]),
        ({"name": "other"}, ["cuModuleGetFunction", 500]),
        ({"skipped": "cuInit"}, ["cuDeviceGetCount", 3]),
        ({"skipped": "cuCtxSetCurrent"}, ["cuMemGetInfo_v2", 201]),
        ({"threads": 5}, ["cuCtxSynchronize", 700]),
        ({"threads": 1025}, ["cuLaunchKernel", 1]),
        ({"extra": 15061}, ["cuMemAlloc_v2", 2]),
        ({"CUDA_VISIBLE_DEVICES": ""}, ["cuInit", 100]),
        ({"CUDA_VISIBLE_DEVICES": "GPU-other,0"}, ["cuInit", 100]),
    ],
)
def test_a_mistake_gets_the_error_that_cuda_gives(rig, options, failure):
    assert run(rig, **options) == failure


@pytest.mark.parametrize(
    ("state", "code"),
    [
        ({"uvm": False}, 999),
        ({"cards": []}, 100),
        ({"fabric_down": True}, 802),
        ({"library": "570.211.01"}, 803),
        ({"faults": ["hmm"]}, 3),
    ],
)
def test_cuda_does_not_start_on_a_broken_host(rig, state, code):
    assert run(rig, rig.view(**state)) == ["cuInit", code]


def test_only_the_last_card_has_a_fault(rig):
    view = rig.view(faults=["wrong-result", "needs-reset"])
    answers = [run(rig, view, CUDA_VISIBLE_DEVICES=card["uuid"])["answer"] for card in view["cards"]]
    assert answers == [RIGHT, [0, 10, 21, 30]]
    health = smi.answer(view, ["--query-gpu=pstate,temperature.gpu", "--format=csv,noheader"])
    assert health == (0, "P0, 34\n[GPU requires reset], [GPU requires reset]")


def test_under_mig_a_process_gets_one_instance(rig):
    view = rig.view("gpu2")
    view["cards"][0] |= {"mode": "Enabled", "instances": []}
    assert run(rig, view) == ["cuInit", 100]
    for name, start in (("3g.20gb", 0), ("1g.5gb", 6)):
        view["cards"][0]["instances"].append({"name": name, "start": start, "compute": True, "uuid": f"MIG-{start}"})
    with client(rig, view) as first:
        assert (first["count"], first["memory"]) == (1, [19668, 19968])
        assert run(rig, view, CUDA_VISIBLE_DEVICES="MIG-6")["memory"] == [4564, 4864]


def test_processes_share_a_card_and_are_listed(rig):
    view = rig.view()
    assert smi.answer(view, APPLICATIONS) == (0, "")
    with client(rig, view), client(rig, view) as second:
        assert second["memory"] == [14759, 15360]
        assert smi.answer(view, APPLICATIONS)[1].split() == [view["cards"][0]["uuid"]] * 2


def test_each_card_has_its_compute_mode(rig):
    view, refused = rig.view(), ["cuDevicePrimaryCtxRetain", 46]
    smi.answer(view, ["-i", "0", "--compute-mode=EXCLUSIVE_PROCESS"])
    smi.answer(view, ["-i", "1", "--compute-mode=PROHIBITED"])
    with client(rig, view) as first:
        assert first["answer"] == RIGHT
        assert run(rig, view) == run(rig, view, CUDA_VISIBLE_DEVICES="1") == refused
    assert smi.answer(view, ["-i", "00000000:3B:00.0,00000000:99:00.0", "--compute-mode=DEFAULT"])[0] == 6
    assert smi.answer(view, ["-i", "00000000:3B:00.0,00000000:3C:00.0", "--compute-mode=DEFAULT"])[0] == 0
    assert smi.answer(view, ["--query-gpu=compute_mode", "--format=csv,noheader"])[1] == "Default\nDefault"


def test_a_limit_must_hold_the_context_too(rig):
    assert run(rig, rig.view(vcuda_mib=512), extra=212)["memory"] == [212, 512]
    assert run(rig, rig.view(vcuda_mib=512), extra=213) == ["cuMemAlloc_v2", 2]
    assert run(rig, rig.view(vcuda_mib=256)) == ["cuDevicePrimaryCtxRetain", 2]


@pytest.mark.parametrize(("library", "totals"), [("code", [1024, 2048]), ("", [15360, 15360])])
def test_a_vgpu_limit_needs_its_library(rig, tmp_path, monkeypatch, library, totals):
    monkeypatch.setattr(cuda_devices, "VGPU_LIBRARY", tmp_path / "libvgpu.so")
    cuda_devices.VGPU_LIBRARY.write_text(library)
    limits = {"CUDA_DEVICE_MEMORY_LIMIT_0": "1024m", "CUDA_DEVICE_MEMORY_LIMIT_1": "2g"}
    devices = cuda_devices.discover(rig.view(), limits)
    assert [each.total >> 20 for each in devices] == [each.limit >> 20 for each in devices] == totals


def test_an_mps_limit_needs_the_daemon_and_leaves_the_total(rig, tmp_path_factory):
    view, pipes = rig.view(), tmp_path_factory.mktemp("mps")
    assert run(rig, view, CUDA_MPS_PIPE_DIRECTORY=str(pipes))["memory"] == [15060, 15360]
    view = rig.view()
    with socket.socket(socket.AF_UNIX) as control:
        control.bind(str(pipes / "control"))
        control.listen()

        def answer():
            with control.accept()[0] as connection:
                connection.sendall(json.dumps({view["cards"][0]["uuid"]: 3840}).encode())

        threading.Thread(target=answer, daemon=True).start()
        assert run(rig, view, CUDA_MPS_PIPE_DIRECTORY=str(pipes))["memory"] == [3540, 15360]


@pytest.mark.parametrize(
    ("values", "gets"),
    [
        ([], True),
        ([""], True),
        (["all"], True),
        (["utility"], False),
        (["utility", "compute,utility"], True),
        (["compute", "utility"], False),
    ],
)
def test_the_last_list_of_capabilities_decides_whether_a_container_gets_the_library(values, gets):
    assert inject.computes({"process": {"env": [f"NVIDIA_DRIVER_CAPABILITIES={value}" for value in values]}}) is gets
