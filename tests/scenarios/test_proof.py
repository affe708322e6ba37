"""Green means that CUDA works: each fault turns site.yml and status red, and keeps a new node closed."""

import contextlib
import json

import pytest

from tests.scenarios.harness.cluster import IMAGE, deploy, get, kubectl, offers, out_of_service, running
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import eventually, fault, lab, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1", "plain1")
INVENTORY = ("cp1", "gpu1 gpu_class=exclusive", "plain1")
NODE = ("--limit", "gpu1")
LIBRARY = "$(readlink -f /usr/lib/x86_64-linux-gnu/libcuda.so.1)"
LAST_CARD = "$(dirname $(ls -d /sys/bus/pci/devices/*/driver | tail -n 1))"


@contextlib.contextmanager
def changed(host, breaks, mends):
    shell(host, breaks)
    try:
        yield
    finally:
        shell(host, mends)


def empty_library():
    return changed("gpu1", f"cp {LIBRARY} /root/libcuda; : > {LIBRARY}", f"cp /root/libcuda {LIBRARY}")


def broken_at(fleet, name="gpu1"):
    entry = fleet.status()[1][name]
    assert entry["state"] == "broken", entry
    return entry["fault"]["layer"]


def test_a_new_host_on_which_cuda_does_not_start_is_never_joined(fleet):
    with fault("gpu1", "hmm"):
        fleet.fails().says("CUDA_ERROR_NOT_INITIALIZED (3)", "uvm_disable_hmm=1")
    assert "gpu1" not in kubectl("get", "nodes")
    with empty_library():
        fleet.refuses(["gpu1"], *NODE).says("libcuda.so.1 can't be loaded", "file too short")


def test_a_new_node_stays_closed_until_each_card_computes_and_a_pod_that_asks_for_none_gets_none(fleet):
    with fault("gpu1", "wrong-result"):
        second = shell("gpu1", "nvidia-smi --query-gpu=uuid --format=csv,noheader").split()[1]
        fleet.fails(*NODE).says(f"The card {second}, on gpu1, computed a wrong result")
    assert out_of_service("gpu1")
    fleet.fails(*NODE, gpu_proof_image=IMAGE).says(f"gpu_proof_image is {IMAGE}, which can't run the proof")
    assert out_of_service("gpu1")
    # A runtime that reads another config than the one that we wrote.
    config, program = "/etc/nvidia-container-runtime/config.toml", "/usr/bin/nvidia-container-runtime"
    wrapper = f"#!/bin/sh\nsed 's/unprivileged = false/unprivileged = true/' /root/config > {config}\n"
    wrapper += f'/opt/runtime "$@"; code=$?; cp /root/config {config}; exit $code\n'
    shell("gpu1", f"cp {config} /root/config; mv {program} /opt/runtime; install /dev/stdin {program}", stdin=wrapper)
    outcome = fleet.run(*NODE)
    shell("gpu1", f"mv /opt/runtime {program}; cp /root/config {config}")
    outcome.says("a pod that asked for no GPU got /dev/nvidia0, /dev/nvidia1")
    assert out_of_service("gpu1")
    fleet.succeeds().says(COMPUTED, "2 idle card(s) computed the right answer", "a pod that asked for none got none")
    assert out_of_service("gpu1") is None


@pytest.mark.parametrize(
    ("breakage", "layer", "words"),
    [
        (empty_library, "cuda", "libcuda.so.1 can't be loaded"),
        (lambda: fault("gpu1", "hmm"), "cuda", "uvm_disable_hmm=1"),
        (lambda: fault("gpu1", "needs-reset"), "cuda", "needs a reset"),
        (
            lambda: changed("gpu1", rf"printf '\377\377\377\377' > {LAST_CARD}/config", f"rm {LAST_CARD}/config"),
            "pci",
            "has fallen off the bus",
        ),
    ],
    ids=["empty libcuda", "hmm", "needs a reset", "off the bus"],
)
def test_a_fault_of_a_serving_node_is_red_in_both_and_disturbs_no_job(fleet, breakage, layer, words):
    deploy("train", "gpu1", 1)
    job = running("train")
    with breakage():
        assert broken_at(fleet) == layer
        fleet.refuses(["gpu1"]).says(f"broken at {layer}", words)
    assert running("train") == job


def test_a_missing_module_is_loaded_and_only_the_idle_card_is_given_work(fleet):
    job = running("train")
    shell("gpu1", "rmmod nvidia_uvm")
    assert broken_at(fleet) == "cuda"
    assert "nvidia_uvm" not in shell("gpu1", "lsmod")
    fleet.succeeds().says("load nvidia_uvm", COMPUTED, "1 idle card(s) computed")
    assert (running("train"), fleet.status()[1]["gpu1"]["state"]) == (job, "ok")


def test_an_unfit_image_is_found_before_the_drain(fleet):
    job, upgrade = running("train"), {"playbook": "upgrade_driver", "gpu_driver_version": "570.211.01"}
    fleet.fails(*NODE, **upgrade, gpu_proof_image=IMAGE).says("which can't run the proof")
    fleet.fails(*NODE, **upgrade, gpu_proof_image=f"{IMAGE}-absent").says("can't pull", "No node was taken out")
    assert (running("train"), out_of_service("gpu1")) == (job, None)
    kubectl("delete", "deployment", "train")


def test_a_plain_worker_that_we_joined_has_its_kubelet_started_or_fails_the_run(fleet):
    shell("plain1", "systemctl stop kubelet")
    assert broken_at(fleet, "plain1") == "kubelet"
    fleet.succeeds().says("start kubelet, which is not running")
    assert shell("plain1", "systemctl is-active kubelet") == "active\n"
    config = "/var/lib/kubelet/config.yaml"
    with changed("plain1", f"mv {config} /root/; systemctl restart kubelet", f"mv /root/config.yaml {config}"):
        fleet.fails(gpu_proof_timeout=15).says("kubelet on plain1 sends no heartbeat")
    fleet.succeeds()


def test_exclusive_compute_mode_under_a_sharing_class_is_put_right(fleet):
    fleet.inventory("cp1", "gpu1 gpu_class=time_slicing", "plain1").succeeds(gpu_allow_drain=True)
    shell("gpu1", "nvidia-smi --compute-mode=EXCLUSIVE_PROCESS")
    assert broken_at(fleet) == "cuda"
    fleet.succeeds().says("in the default compute mode")
    assert shell("gpu1", "nvidia-smi --query-gpu=compute_mode --format=csv,noheader").split() == ["Default"] * 2


def test_a_card_that_is_gone_after_a_reboot_is_missed_until_that_is_accepted(fleet):
    profile = json.loads(shell("gpu1", "cat /etc/lab/profile.json"))
    shell("gpu1", "cat > /etc/lab/profile.json", stdin=json.dumps({**profile, "cards": profile["cards"][:1]}))
    lab("exec", "gpu1", "systemctl", "reboot", check=False)
    eventually(lambda: offers("gpu1") == {"nvidia.com/gpu.shared": 4})
    assert broken_at(fleet) == "pci"
    fleet.refuses(["gpu1"]).says("the node was proven with 2", "gpu_expected_cards=1")
    fleet.succeeds(*NODE, gpu_expected_cards=1).says("remember that the node has 1 card(s), not 2")
    assert json.loads(get("node", "gpu1")["metadata"]["annotations"]["gpufleet/cards"])["counts"] == {"NVIDIA": 1}
    fleet.changes_nothing(HOSTS)
