"""Proving that a pod gets a GPU."""

import json

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils import classes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import plugins, proof
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cuda_check import challenge
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tests.unit.cluster.fake_api import NODE, workload
from tests.unit.clusters import GPU, node
from tests.unit.hosts import changed, settings_of

SUCCEEDED = {"phase": "Succeeded", "hostIP": "192.0.2.10", "containerStatuses": [{"state": {"terminated": {}}}]}
TURNED_AWAY = {"phase": "Failed", "reason": "UnexpectedAdmissionError"}
SEED, SHARED, MEMORY = 7, "nvidia.com/gpu.shared", "aliyun.com/gpu-mem"
NO_PYTHON = 'exec: "python3": executable file not found in $PATH: unknown'


@pytest.fixture(autouse=True)
def known_seed(monkeypatch):
    monkeypatch.setattr(challenge.secrets, "randbits", lambda bits: SEED)


def printed(**changes):
    outcome = {"card": "", "devices": 1, "model": "Tesla T4", "memory_mib": 15360, "over_limit": False}
    return "gpufleet-proof " + json.dumps({**outcome, "digest": challenge.Challenge(seed=SEED).digest, **changes})


def stopped(phase, state, reason, message=""):
    return {"phase": phase, "containerStatuses": [{"state": {state: {"reason": reason, "message": message}}}]}


def subject(name="exclusive", resources=None, runtime_class=None, **variables):
    return proof.Subject("gpu1", classes.ALL[name], settings_of(**variables), resources, [15360], runtime_class)


def prove(api, *statuses, log=None, gpus=1, of=None):
    api.pod_statuses, api.log = list(statuses), printed() if log is None else log
    return proof.prove(api, of or subject(resources={GPU: gpus}), 60)


def holding(name, resource, amount, **annotations):
    limits = [{"resources": {"limits": {resource: str(amount)}}}]
    return changed(workload(name), {"spec__containers": limits, "metadata__annotations": annotations})


def test_pod_goes_through_the_scheduler_computes_and_is_removed(api):
    api.add_pod(workload(gpus=1))
    assert prove(api, SUCCEEDED, gpus=2).endswith("computed the right answer on Tesla T4")
    spec = api.created[-1]["spec"]
    assert "nodeName" not in spec
    assert spec["containers"][0]["resources"] == {"limits": {GPU: 1}, "requests": {"cpu": "0", "memory": "0"}}
    assert (
        api.get(f"/apis/scheduling.k8s.io/v1/priorityclasses/{spec['priorityClassName']}")["preemptionPolicy"]
        == "Never"
    )
    assert api.names("pods") == ["plugin-gpu1", "train"]


def test_pod_is_tried_again_while_the_plugin_registers(api):
    assert "Tesla T4" in prove(api, TURNED_AWAY, TURNED_AWAY, SUCCEEDED)


def test_pod_of_a_killed_run_is_not_taken_for_a_workload(api):
    metadata = {"name": "old", "namespace": "kube-system", "labels": {"gpufleet/proof": "uid-gpu1"}}
    api.add_pod({**workload(gpus=1), "metadata": metadata})
    assert "Tesla T4" in prove(api, SUCCEEDED)
    assert api.names("pods") == ["plugin-gpu1"]


@pytest.mark.parametrize(
    ("status", "log", "cause"),
    [
        (SUCCEEDED, printed(devices=2), "saw 2 cards"),
        ({**SUCCEEDED, "phase": "Failed"}, "Failed to initialize NVML", "Failed to initialize NVML"),
        (TURNED_AWAY, "", "UnexpectedAdmissionError"),
        (
            {"phase": "Pending", "containerStatuses": [{"state": {"waiting": {"reason": "ErrImagePull"}}}]},
            "",
            "ErrImagePull",
        ),
        (
            {"conditions": [{"type": "PodScheduled", "reason": "Unschedulable", "message": "full"}]},
            "",
            "Unschedulable: full",
        ),
    ],
)
def test_failed_proof_names_the_cause_and_leaves_no_pod(api, status, log, cause):
    with pytest.raises(FleetError, match=f"(?s){cause}.*stays closed"):
        prove(api, *[status] * 20, log=log)
    assert api.names("pods") == ["plugin-gpu1"]


@pytest.mark.parametrize(
    ("status", "log"),
    [
        (stopped("Failed", "terminated", "StartError", NO_PYTHON), ""),
        (stopped("Pending", "waiting", "CreateContainerError", "executable file `python3` not found in $PATH"), ""),
        ({**SUCCEEDED, "phase": "Failed"}, "ModuleNotFoundError: No module named '_ctypes'"),
        (SUCCEEDED, printed(unloadable="Error relocating /usr/lib/libcuda.so.1", glibc=False)),
    ],
)
def test_an_image_that_cannot_run_the_proof_is_named_at_once(api, status, log):
    api.pod_statuses, api.log = [status], log
    with pytest.raises(FleetError, match="gpu_proof_image is a:1, which can't run the proof"):
        proof.try_image(api, "gpu1", "a:1", 60)
    with pytest.raises(FleetError, match="which can't run the proof"):
        prove(api, status, log=log)
    assert (api.names("pods"), api.now) == (["plugin-gpu1"], 0)


def test_the_trial_of_the_image_stops_at_a_failed_pull_and_at_no_other_trouble(api):
    api.pod_statuses = [stopped("Pending", "waiting", reason) for reason in ("ContainerCreating", "ErrImagePull")]
    proof.try_image(api, "gpu1", "a:1", 60)
    with pytest.raises(FleetError, match=r"can't pull a:1.*\nNo node was taken out"):
        proof.try_image(api, "gpu1", "a:1", api.now + 60)


@pytest.mark.parametrize(
    ("name", "variables", "resources", "asked", "limit"),
    [
        ("mps", {"gpu_replicas": 4}, {SHARED: 4}, {SHARED: 1}, 3840),
        ("time_slicing", {}, {SHARED: 4}, {SHARED: 1}, 0),
        ("mig", {}, {"nvidia.com/mig-1g.5gb": 7}, {"nvidia.com/mig-1g.5gb": 1}, 6144),
        ("gpushare", {}, {MEMORY: 15}, {MEMORY: 1}, 0),
        ("gpushare", {"gpu_gpushare_unit": "MiB"}, {MEMORY: 15360}, {MEMORY: 1024}, 0),
        ("volcano", {"gpu_volcano_memory_factor": 10}, {}, {"volcano.sh/gpu-memory": 103}, 0),
        (
            "volcano_vgpu",
            {"gpu_volcano_vgpu_memory_factor": 10},
            {},
            {"volcano.sh/vgpu-number": 1, "volcano.sh/vgpu-memory": 103},
            1030,
        ),
        ("gpu_manager", {}, {}, {"tencent.com/vcuda-core": 10, "tencent.com/vcuda-memory": 4}, 1024),
    ],
)
def test_the_pod_asks_for_room_for_a_context_and_is_told_its_limit(api, name, variables, resources, asked, limit):
    prove(api, SUCCEEDED, of=subject(name, resources, **variables))
    (container,) = api.created[-1]["spec"]["containers"]
    assert (container["resources"]["limits"], container["command"][-2:]) == (asked, [str(SEED), str(limit)])


def test_under_mps_a_pod_sees_every_card_and_ours_does_not_queue_behind_another_user(api):
    mps = subject("mps", {SHARED: 8})
    assert "held to 3840 MiB" in prove(api, SUCCEEDED, log=printed(devices=2), of=mps)
    api.add_pod(holding("serve", SHARED, 1))
    assert "(ml/serve)" in prove(api, of=mps)


def test_memory_that_is_free_on_no_one_card_is_no_room(api):
    api.store(NODE, node(status__allocatable={MEMORY: "30720", "aliyun.com/gpu-count": "2"}))
    for card in "01":
        api.add_pod(holding(f"job{card}", MEMORY, 14600, ALIYUN_COM_GPU_MEM_IDX=card))
    assert "(ml/job0, ml/job1)" in prove(api, of=subject("gpushare", {MEMORY: 30720}, gpu_gpushare_unit="MiB"))


def test_no_memory_for_a_context_is_excused_only_where_neighbours_may_have_taken_it(api):
    full, shared = printed(function="cuDevicePrimaryCtxRetain", code=2, name=""), subject("time_slicing", {SHARED: 4})
    with pytest.raises(FleetError, match="CUDA_ERROR_OUT_OF_MEMORY"):
        prove(api, SUCCEEDED, log=full, of=shared)
    api.add_pod(holding("greedy", SHARED, 1))
    assert "(ml/greedy)" in prove(api, SUCCEEDED, log=full, of=shared)
    for name, resources in (("exclusive", {GPU: 8}), ("gpu_manager", {})):
        with pytest.raises(FleetError, match="CUDA_ERROR_OUT_OF_MEMORY"):
            prove(api, SUCCEEDED, log=full, of=subject(name, resources))


def test_the_second_pod_asks_for_nothing_tries_for_all_and_must_get_none(api):
    api.pod_statuses = [SUCCEEDED, SUCCEEDED, {**SUCCEEDED, "phase": "Failed"}]
    assert "got none" in proof.prove_isolation(api, subject(runtime_class="nvidia"), 60)
    spec = api.created[-1]["spec"]
    assert (spec["runtimeClassName"], "limits" in spec["containers"][0]["resources"]) == ("nvidia", False)
    assert spec["containers"][0]["env"] == [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]
    api.log = "/dev/nvidia0\n/dev/nvidia1\n"
    with pytest.raises(FleetError, match=r"no GPU got /dev/nvidia0, /dev/nvidia1.\n.*stays closed"):
        proof.prove_isolation(api, subject(), 60)
    api.log = ""
    with pytest.raises(FleetError, match="no GPU failed"):
        proof.prove_isolation(api, subject(), 60)


def test_a_plugin_that_did_not_write_its_count_is_restarted(api):
    count = "aliyun.com/gpu-count"
    api.meanwhile = lambda: api.names("pods") or api.store(NODE, node(status__allocatable={count: "2"}))
    plugins.await_counts(api, "gpu1", "gpufleet-exclusive", (count,), 2, 60)
    assert api.names("pods") == []
    with pytest.raises(FleetError, match="gpu-count is 2, not 3"):
        plugins.await_counts(api, "gpu1", "gpufleet-exclusive", (count,), 3, 60)


def test_unreadable_log_points_at_the_nodes_address(api):
    api.failures["GET", "/log"] = iter([500] * 100)
    with pytest.raises(FleetError, match=r"192\.0\.2\.10.*\n.*gpu_kubeadm_node_address"):
        prove(api, SUCCEEDED)


def test_busy_node_is_proven_from_what_runs(api):
    api.add_pod(workload(gpus=2))
    assert "(ml/train); nothing was evicted" in prove(api, gpus=2)
    assert api.writes == []


def test_crashing_holder_proves_nothing(api):
    api.add_pod(workload(gpus=1, state="waiting"))
    with pytest.raises(FleetError, match=r"ml/train \(CrashLoopBackOff\).*\n.*Free a GPU"):
        prove(api)
    assert api.writes == []


def test_gpu_that_is_freed_meanwhile_is_used_for_the_proof(api):
    path = api.add_pod(workload(gpus=1, state="waiting"))
    api.meanwhile = lambda: api.objects.pop(path, None)
    assert "Tesla T4" in prove(api, SUCCEEDED)


@pytest.mark.parametrize(("item", "cause"), [(node(ready=False), "no network"), (node(gpus=0), "is 0, not 1")])
def test_waiting_ends_with_what_is_lacking(api, item, cause):
    api.store(NODE, item)
    with pytest.raises(FleetError, match=f"{cause}.*\n.*gpu_proof_timeout"):
        proof.await_node(api, "gpu1", {GPU: 1}, ["gpufleet-exclusive"], 10)


def test_waiting_ends_when_the_node_serves(api):
    api.store(NODE, node(gpus=0))
    api.meanwhile = lambda: api.store(NODE, node())
    proof.await_node(api, "gpu1", {GPU: 1}, ["gpufleet-exclusive"], 60)
    assert 0 < api.now < 5


def test_a_node_that_is_ready_is_waited_for_until_it_takes_pods(api):
    api.store(NODE, node(spec__taints=[{"key": "node.kubernetes.io/not-ready", "effect": "NoSchedule"}]))
    with pytest.raises(FleetError, match="has not lifted the taint"):
        proof.await_node(api, "gpu1", {}, [], api.now + 5)


def test_what_a_node_said_before_its_reboot_does_not_count(api):
    api.store(NODE, node())
    with pytest.raises(FleetError, match="gpu1 has not reported since the host booted"):
        proof.await_boot(api, "gpu1", "next", 30)
    api.meanwhile = lambda: api.store(NODE, node(status__nodeInfo__bootID="next"))
    proof.await_boot(api, "gpu1", "next", 60)
    assert api.now < 35
    with pytest.raises(FleetError, match="gpu2 has not registered"):
        proof.await_boot(api, "gpu2", "next", 60)


def test_a_kubelet_that_was_started_must_renew_its_lease(api):
    lease = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/gpu1"
    api.store(lease, {"spec": {"renewTime": "before"}})
    with pytest.raises(FleetError, match="sends no heartbeat"):
        proof.await_heartbeat(api, "gpu1", 30)
    api.meanwhile = lambda: api.store(lease, {"spec": {"renewTime": "after"}})
    proof.await_heartbeat(api, "gpu1", 60)
    assert api.now < 35
