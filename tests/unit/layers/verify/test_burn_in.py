"""The burn-in: when it is planned, its program on the lab's libcuda, and its judge."""

import json
import os
import subprocess
import sys

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks, quarantine
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.verify import burn_in
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import settings

from lab.cuda_rig import Rig
from tests.scenarios.harness.hosts import ROOT
from tests.unit.cluster.fake_api import merge_patch, workload
from tests.unit.clusters import assert_refused, cluster, node, plan
from tests.unit.hosts import bare, changed, logged, serving
from tests.unit.sharing import fresh

MINUTE = {"gpu_burn_in_seconds": "60"}
SOUND = {"model": "T4", "memory_mib": 15360, "speed": 100.0, "right": True}
PROGRAM = """
import json, sys
from plugins.module_utils.cuda import burn_in
from plugins.module_utils.machine import Machine
print(json.dumps(burn_in.run(Machine(sys.argv[1], sys.argv[1] + "/bin"), 1, [])))
"""


def test_only_a_new_node_or_one_with_a_new_card_is_burnt_in():
    assert plan(bare(variables=MINUTE))["verify"]["steps"] == ["burn_in", "prove"]
    assert plan(bare())["verify"]["steps"] == ["prove"]
    upgraded = serving(variables={**MINUTE, "gpu_driver_version": "580.178.04", "gpu_allow_drain": True})
    assert plan(upgraded, cluster(node()))["verify"]["steps"] == ["prove"]
    assert "burn_in" not in plan(serving(variables=MINUTE), fresh())["verify"]["steps"]  # it is only adopted


def test_a_node_with_jobs_is_not_new_and_is_drained_only_with_consent_for_a_burn_in_that_it_owes():
    def with_job(item):
        return cluster(item, listing=lambda path: [job] * path.endswith("/pods"))

    job = changed(workload(gpus=1), {"metadata__ownerReferences": [{"kind": "Job", "name": "a", "controller": True}]})
    closed = node(spec={"taints": [marks.UNPROVEN]}, metadata__annotations={})
    assert plan(serving(variables=MINUTE), with_job(closed))["verify"]["steps"] == ["prove"]
    owing = merge_patch(closed, quarantine.burn_in_patch(closed, 30, "it was slow"))
    assert_refused(plan(serving(), with_job(owing)), "work the cards for 30 s", "gpu_allow_drain")
    assert plan(serving(), cluster(owing))["refusals"] == []


@pytest.mark.parametrize("value", [-1, 86401, "1h"])
def test_a_time_that_makes_no_sense_is_refused(value):
    assert settings.read({"gpu_burn_in_seconds": value}.get)[1][0].startswith("gpu_burn_in_seconds is")


def test_the_program_finds_the_card_that_flips_a_bit_and_the_one_that_is_braked(host, tmp_path_factory):
    rig = Rig(tmp_path_factory.mktemp("rig"))
    view = rig.view(faults=["wrong-result"])
    first, second = (card["uuid"] for card in view["cards"])
    host.write("/list", f"GPU 0: T4 (UUID: {first})\nGPU 1: T4 (UUID: {second})\n")
    host.write("/clocks", f"{first}, 0x0000000000000004\n{second}, 0x0000000000000088\n")
    host.program("nvidia-smi", "case $1 in -L) cat list;; *throttle*) cat clocks;; esac")
    host.program("dcgmi", prints="{}")
    environment = {**os.environ, **rig.variables(view)}
    result = json.loads(subprocess.check_output([sys.executable, "-c", PROGRAM, host.root], cwd=ROOT, env=environment))
    assert [(each["right"], each["speed"] > 0) for each in result["cards"].values()] == [(True, True), (False, True)]
    assert result["slowdowns"] == {second: ["HW Power Brake", "HW Slowdown"]}
    assert host.calls()[-1] == "dcgmi diag -j -r 1"


def diagnosis(result, rc=0, key="DCGM Diagnostic"):
    report = {key: {"test_categories": [{"tests": [{"name": "memory", "results": [{"status": "Skip"}, result]}]}]}}
    return {"dcgm": {"level": 2, "rc": rc, "output": json.dumps(report)}}


def judged(second=None, after=None, **result):
    cards = {"GPU-1": SOUND, "GPU-2": {**SOUND, **(second or {})}}
    before = serving(health__events=[logged(31)])
    result = {"cards": cards, "slowdowns": {}, "dcgm": {}, **result}
    return burn_in.failure(result, before, after or before), result


@pytest.mark.parametrize(
    ("arguments", "evidence"),
    [
        ({"second": {"speed": 70.0}}, "2 idle device(s) worked for 120 s"),
        ({"second": {"speed": 10.0, "model": "P4"}}, "worked for 120 s"),
        ({"slowdowns": {"GPU-busy": ["SW Thermal Slowdown"]}}, "worked for 120 s"),
        (diagnosis({"status": "Warn"}), "dcgmi diag -r 2 passed"),
        ({"dcgm": {"level": 2, "rc": 235, "output": "Unable to connect"}}, "without DCGM's engine"),
    ],
)
def test_it_passes(arguments, evidence):
    failure, result = judged(**arguments)
    assert failure == "" and burn_in.evidence(result, 120).endswith(evidence)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"second": {"right": False}}, "GPU-2 computed a wrong result"),
        ({"second": {"speed": 40.0}}, "GPU-2 had 40% of the speed"),
        ({"cards": {"GPU-1": {"hung": True}, "GPU-2": SOUND}}, "GPU-1 had not finished"),
        ({"cards": {"GPU-1": {"function": "cuCtxSynchronize", "code": 214, "name": ""}}}, "ECC_UNCORRECTABLE"),
        ({"slowdowns": {"GPU-1": ["HW Slowdown"]}}, "throttled by HW Slowdown"),
        ({"after": serving(health__events=[logged(31, count=2)])}, "new finding: Xid 31, 2 times"),
        (diagnosis({"status": "Fail", "warnings": [{"warning": "bad row"}]}, 226), "memory failed: bad row"),
        (diagnosis({"status": "Fail", "warnings": "bad row"}, 226, "DCGM GPU Diagnostic"), "memory failed: bad row"),
        ({"dcgm": {"level": 1, "rc": 217, "output": '{"DCGM Diagnostic": {"runtime_error": "busy"}}'}}, "217: busy"),
        ({"dcgm": {"level": 1, "rc": 0, "output": "no JSON"}}, "no JSON"),
    ],
)
def test_it_fails(arguments, cause):
    assert cause in judged(**arguments)[0]
