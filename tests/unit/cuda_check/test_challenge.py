"""The proof's program and the question whether CUDA starts, run on the lab's libcuda, which interprets the kernel."""

import subprocess
import sys

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils.cuda import starting
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import Machine
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cuda_check import failures
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cuda_check.challenge import Challenge, check_image
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from lab.cuda_rig import Rig


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    return Rig(tmp_path_factory.mktemp("libcuda"))


def run(variables, *arguments):
    return subprocess.run(
        [sys.executable, *arguments], env=variables, capture_output=True, text=True, check=True
    ).stdout


def started(variables):
    machine = Machine()
    machine.environment |= variables
    return failures.describe(starting.start(machine, 20, 0))


def test_each_answer_is_for_its_own_input_alone(rig):
    first, second = Challenge(), Challenge(seed=2**32 - 1)
    printed = run(rig.variables(rig.view("volc1")), *second.arguments)
    assert second.judge(f"[HAMI-core Msg]: noise{printed}", "It")["model"] == "Tesla T4"
    with pytest.raises(FleetError, match="wrong result"):
        first.judge(printed, "It")
    assert len({Challenge().seed for __ in range(3)}) > 1


@pytest.mark.parametrize(
    ("old", "new", "cause"), [("xor.b32", "or.b32", "wrong result"), ("shr.u32", "shrr.u32", r"INVALID_PTX \(218\)")]
)
def test_a_wrong_kernel_fails(rig, old, new, cause):
    task = Challenge()
    printed = run(rig.variables(rig.view()), *(each.replace(old, new) for each in task.arguments))
    with pytest.raises(FleetError, match=cause):
        task.judge(printed, "It")


def test_the_card_that_computes_wrongly_is_named(rig):
    task, view = Challenge(), rig.view("gpu1", ["wrong-result"])
    cards = [card["uuid"] for card in view["cards"]]
    result = {"idle": cards, "computed": run(rig.variables(view), *task.arguments, *cards)}
    assert task.judge_idle({**result, "idle": cards[:1]}, "here") == "1 idle card(s) computed the right answer here"
    with pytest.raises(FleetError, match=f"{cards[1]}, here, computed a wrong result"):
        task.judge_idle(result, "here")


def test_a_limit_that_does_not_hold_fails(rig):
    task = Challenge(1024)
    with pytest.raises(FleetError, match="not held to its 1024 MiB: it saw 15360"):
        task.judge(run(rig.variables(rig.view()), *task.arguments), "It")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"faults": ["hmm"]}, r"NOT_INITIALIZED \(3\)"),
        ({"uvm": False}, r"UNKNOWN \(999\)"),
        ({"cards": []}, "NO_DEVICE"),
    ],
)
def test_cudas_errors_come_with_their_names(rig, changes, cause):
    task, variables = Challenge(), rig.variables(rig.view(**changes))
    with pytest.raises(FleetError, match=f"cuInit returns CUDA_ERROR_{cause}") as raised:
        task.judge(run(variables, *task.arguments), "It")
    assert started(variables)[0] in str(raised.value)


def test_an_empty_library_is_the_hosts_fault_and_not_the_images(tmp_path):
    (tmp_path / "libcuda.so.1").touch()
    task, variables = Challenge(), {"LD_LIBRARY_PATH": str(tmp_path)}
    printed = run(variables, *task.arguments)
    check_image("a", printed)
    with pytest.raises(FleetError, match=r"can't be loaded.*file too short"):
        task.judge(printed, "It")
    assert "file too short" in started(variables)[0]


@pytest.mark.parametrize(
    ("body", "cause"), [("*(volatile int *)0 = 1;", "crashed with SIGSEGV"), ("pause();", "no answer")]
)
def test_a_library_that_crashes_or_hangs_is_reported(tmp_path, body, cause):
    source = f"#include <unistd.h>\nint cuInit(unsigned flags) {{ {body} return 0; }}"
    compiler = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(compiler, input=source, text=True, check=True)
    task = Challenge()
    arguments = (each.replace("SECONDS = 120", "SECONDS = 1") for each in task.arguments)
    with pytest.raises(FleetError, match=cause):
        task.judge(run({"LD_LIBRARY_PATH": str(tmp_path)}, *arguments), "It")


def test_cuda_starts_whatever_roots_environment_hides(rig):
    assert started({**rig.variables(rig.view()), "CUDA_VISIBLE_DEVICES": ""}) is None


def test_kubelet_finds_nothing_to_expand_in_the_program():
    assert "$" not in Challenge().arguments[1]


def test_a_process_that_the_program_has_adopted_is_not_taken_for_a_cards(rig):
    """In a container it is the first process, whose end would be the end of the card's too."""
    task, view = Challenge(), rig.view("gpu1")
    cards = [card["uuid"] for card in view["cards"]]
    flag, source, *numbers = task.arguments
    with_an_orphan = "import os\nif not os.fork():\n    os.kill(os.getpid(), 9)\n" + source
    result = {"idle": cards, "computed": run(rig.variables(view), flag, with_an_orphan, *numbers, *cards)}
    assert task.judge_idle(result, "here") == "2 idle card(s) computed the right answer here"
