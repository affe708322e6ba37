"""gpu_rdma: the host's modules and limit, the plugin beside the class, the proof and the status."""

import subprocess

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes.rdma import RESOURCE
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import proof
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cuda_check import challenge
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cuda_check import rdma as in_the_pod
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import manifests
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common import rdma
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status import record
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status.cluster import Cluster

from tests.unit.cluster.fake_api import workload
from tests.unit.cluster.test_proof import SEED, SUCCEEDED, printed, subject
from tests.unit.clusters import GPU, assert_refused, host_plan, plan, texts
from tests.unit.hosts import KERNEL, WORKING_TOOLKIT, bare, card, dkms, holder, kernel_state, standalone, system
from tests.unit.run.test_jobs import run
from tests.unit.sharing import converged, fresh, sharing

ON = {"gpu_rdma": "true"}
MODULES = ["mlx5_ib", "ib_uverbs", "ib_umad", "rdma_ucm"]
FOUND = "rdma: memlock unlimited\nrdma: opened uverbs0\nrdma: opened rdma_cm\n"
PROPRIETARY = {"driver__module_type": "proprietary"}


def adapter(number=0, device="1021", loaded=True, **port):
    usual = {"name": f"mlx5_{number}/1", "state": "ACTIVE", "physical_state": "LinkUp", "link_layer": "InfiniBand"}
    return {
        **{"address": f"0000:5{number}:00.0", "device": device, "driver": "mlx5_core"},
        **{"verbs": [f"uverbs{number}"] * loaded, "has_umad": loaded},
        "ports": [{**usual, "gigabits": 400.0, **port}] * loaded,
    }


def facts(*adapters, **changes):
    flags = dict.fromkeys(("exclusive", "peer_memory", "peermem_linked", "translated"), False)
    return {"adapters": [*adapters] or [adapter()], "connection_manager": True, "redirecting": [], **flags, **changes}


def host(variables=None, **changes):
    variables = ON if variables is None else variables
    return sharing("exclusive", variables, **{"rdma": facts(), "driver__module_type": "open", **changes})


def ready(variables=None, **changes):
    """As a run with gpu_rdma=true leaves it."""
    done = plan(host(**changes), fresh())
    files = {**WORKING_TOOLKIT["own_files"], **done["nvidia_driver"]["files"], **done["container_runtime"]["files"]}
    return host(variables, own_files=files, runtime__containerd__memlock_unlimited=True, **changes)


def test_a_node_in_service_gets_modules_limit_and_plugin_and_is_proven():
    result = plan(host(rdma=facts(adapter(loaded=False))), converged(host({})))
    assert (result["nvidia_driver"]["rdma_modules"], "by DMA-BUF" in texts(result)) == (MODULES, True)
    assert "LimitMEMLOCK=infinity" in str(result["container_runtime"]["files"])
    assert (result["verify"]["steps"], result["verify"]["further_resources"]) == (["prove"], {RESOURCE: 256})
    assert (result["refusals"], result["service"]["drain"]) == ([], False)


def test_systemd_is_not_reloaded_under_a_job_without_consent():
    assert_refused(plan(host(driver__holders=[holder("pod")]), converged(host({}))), "locked memory", "gpu_allow_drain")


def test_unset_it_stays_as_it_is_and_false_takes_it_away_with_no_drain():
    where = converged(host())
    assert plan(ready(), where)["steps"] == plan(host({}), converged(host({})))["steps"] == []
    off = plan(ready({"gpu_rdma": False}), where)
    assert (off["nvidia_driver"]["steps"], off["container_runtime"]["steps"]) == (["remove_rdma"], ["remove_memlock"])
    assert ("remove gpufleet/rdma" in texts(off), off["service"]["drain"]) == (True, False)


def test_a_limit_that_is_lifted_already_needs_no_restart_and_the_node_is_still_proven():
    result = plan(host(runtime__containerd__memlock_unlimited=True), converged(host({})))
    assert (result["container_runtime"]["steps"], result["verify"]["steps"]) == (["keep_memlock"], ["prove"])


@pytest.mark.parametrize(
    "changes",
    [
        PROPRIETARY,
        {
            **system("debian", "11", "5.10.0-33-amd64"),
            "driver__kernels": {"5.10.0-33-amd64": kernel_state("550.163.01")},
        },
    ],
)
def test_where_dma_buf_cannot_work_it_is_nvidia_peermem_or_a_refusal(changes):
    def planned(**found):
        return plan(host(rdma=facts(**found), **changes), fresh())

    assert planned(peer_memory=True, peermem_linked=True)["nvidia_driver"]["rdma_modules"] == [
        *MODULES,
        "nvidia_peermem",
    ]
    assert_refused(planned(peer_memory=True), "built before OFED")
    assert_refused(planned(), "can't use DMA-BUF", "DOCA-OFED")


def test_a_bare_server_goes_by_the_modules_that_it_will_get():
    assert "by DMA-BUF" in texts(host_plan(standalone(ON, rdma=facts())))
    closed = standalone({**ON, "gpu_driver_module_type": "proprietary"}, rdma=facts(peer_memory=True))
    assert "by nvidia-peermem" in texts(host_plan(closed))


def test_a_lean_kernel_gets_the_package_with_the_modules():
    lean = {**system("ubuntu", "24.04"), "driver__kernels": {KERNEL: kernel_state(missing_modules=["rdma_ucm"])}}
    assert f"install linux-modules-extra-{KERNEL}, for RDMA" in texts(host_plan(standalone(ON, rdma=facts(), **lean)))


def test_what_rules_it_out_is_refused():
    assert_refused(plan(sharing("exclusive", ON), fresh()), "no ConnectX")
    assert_refused(plan(host(rdma=facts(exclusive=True)), fresh()), "namespace mode is exclusive")
    assert_refused(plan(host(cards=[{**card(driver="nvidia"), "model": "GeForce RTX 4090"}]), fresh()), "GeForce")
    pod = {"containers": [{"image": "nvcr.io/nvidia/mellanox/k8s-rdma-shared-dev-plugin:network-operator-v26.1.2"}]}
    theirs = manifests.daemon_set("rdma-shared-dp-ds", "network", {"app": "rdma"}, pod)
    assert_refused(plan(host(), fresh(daemon_sets=[theirs])), "network/rdma-shared-dp-ds already runs")


def test_another_makers_node_ignores_it():
    assert "rdma" not in texts(plan(bare(variables={**ON, "gpu_class": "amd"}), fresh())).lower()


def test_a_switch_of_class_keeps_it_but_cannot_set_it_up():
    new = {"gpu_new_class": "time_slicing"}
    kept = run("switch_class", [ready(new)], converged(host()))["hosts"]["gpu1"]
    assert (kept["refusals"], kept["verify"]["daemon_sets"][-1]) == ([], "gpufleet-time-slicing-rdma")
    assert_refused(run("switch_class", [host({**ON, **new})], converged(host({})))["hosts"]["gpu1"], "Run site.yml")


def test_a_port_is_compared_only_with_its_own_kind():
    down = {"state": "DOWN", "physical_state": "Polling", "gigabits": 10.0}
    ports = [adapter(), adapter(1, gigabits=200.0), adapter(2, **down), adapter(3, "101f", gigabits=25.0)]
    assert rdma.warnings(host(rdma=facts(*ports))) == [
        "The RDMA port mlx5_1/1 at 0000:51:00.0 runs at 200 Gb/s, and its peers at 400. Check its cable.",
        "The RDMA port mlx5_2/1 at 0000:52:00.0 is down (DOWN, Polling).",
    ]


def status(observed, where):
    cluster = Cluster(where.snapshot, where.snapshot.plugin_pods["gpu1"])
    return record.build("gpu1", observed, plan(observed, where), cluster, None)


def test_status_warns_of_acs_and_the_iommu():
    entry = status(ready(rdma=facts(redirecting=["0000:17:00.0"], translated=True)), converged(host()))
    assert (entry["state"], entry["resources"][RESOURCE]) == ("ok", {"expected": 256, "allocatable": 256})
    assert "ACS on the PCI switch port 0000:17:00.0" in str(entry["warnings"]) and "iommu=pt" in str(entry["warnings"])


def test_with_no_active_port_status_is_broken_and_a_run_waits_for_one():
    cut, where = ready(rdma=facts(adapter(state="INIT"))), converged(host())
    assert status(cut, where)["fault"]["layer"] == "rdma"
    assert "now no InfiniBand port is active: mlx5_0/1 is INIT, waiting for a subnet manager" in texts(plan(cut, where))


@pytest.mark.parametrize(("physical_state", "dead"), [("Polling", True), ("Disabled", False)])
def test_a_management_port_hides_no_fabric_that_is_plugged_in(physical_state, dead):
    ports = adapter(state="DOWN", physical_state=physical_state), adapter(1, "101f", link_layer="Ethernet")
    assert bool(rdma.fault(host(rdma=facts(*ports)))) == dead


def test_a_node_with_dead_links_is_drained_only_for_a_reboot():
    def planned(job, variables):
        return run(job, [ready(variables, rdma=facts(adapter(state="INIT")))], converged(host()))["hosts"]["gpu1"]

    assert_refused(planned("upgrade_driver", {"gpu_driver_version": "580.178.04"}), "would not pass its proof")
    assert (
        planned("maintenance", {"gpu_maintenance": "back", "gpu_maintenance_reboot": True, "gpu_allow_reboot": True})[
            "refusals"
        ]
        == []
    )


def test_a_peermem_that_did_not_load_is_a_fault_and_site_loads_it():
    closed = {**PROPRIETARY, "rdma": facts(peer_memory=True, peermem_linked=True)}
    where = converged(host(**closed))
    assert status(ready(**closed), where)["fault"]["evidence"] == "nvidia_peermem is not loaded"
    assert plan(ready(**closed), where)["nvidia_driver"]["steps"] == ["rdma"]


def test_a_kernel_that_lacks_the_driver_is_mended_in_the_way_that_the_host_had():
    observed = ready()
    unbuilt = {"loaded": "", "on_disk": "", "module_type": "", "modules": [], "kernels": {KERNEL: kernel_state()}}
    unbuilt |= {"smi": {"gpus": [], "error": "not loaded"}, "dkms": dkms(("550.163.01", "6.1.0-27-amd64", "installed"))}
    observed.facts["driver"].update(unbuilt)
    result = plan(observed, converged(host()))
    assert (result["refusals"], "build" in result["nvidia_driver"]["steps"]) == ([], True)
    assert "peermem" not in str(result["nvidia_driver"])


@pytest.mark.parametrize("wanted", [True, False])
def test_a_driver_upgrade_neither_adds_nor_removes_it(wanted):
    variables = {"gpu_driver_version": "580.178.04", "gpu_rdma": wanted}
    observed, where = (host(variables), converged(host({}))) if wanted else (ready(variables), converged(host()))
    steps = run("upgrade_driver", [observed], where)["hosts"]["gpu1"]["nvidia_driver"]["steps"]
    assert [step for step in steps if "rdma" in step] == ([] if wanted else ["rdma"])


def test_a_node_that_is_yet_to_get_it_has_drift_and_no_fault():
    assert status(host(rdma=facts(adapter(loaded=False))), converged(host({})))["state"] == "drift"


def prove(api, monkeypatch, log):
    monkeypatch.setattr(challenge.secrets, "randbits", lambda bits: SEED)
    api.pod_statuses, api.log, of = [SUCCEEDED], log + printed(), subject(resources={GPU: 1})
    of.verbs.append("uverbs0")
    return proof.prove(api, of, 60), api.created[-1]["spec"]["containers"][0]["resources"]["limits"]


def test_one_pod_gets_both_or_the_adapters_alone_if_every_card_is_in_use(api, monkeypatch):
    evidence, limits = prove(api, monkeypatch, FOUND)
    assert evidence.endswith("Tesla T4, and opened 1 RDMA adapter, with unlimited locked memory")
    assert limits == {GPU: 1, RESOURCE: 1}
    api.add_pod(workload(gpus=1))
    evidence, limits = prove(api, monkeypatch, FOUND)
    assert ("a pod opened 1 RDMA adapter" in evidence, limits) == (True, {RESOURCE: 1})


@pytest.mark.parametrize(
    ("log", "words"),
    [(FOUND.replace("unlimited", "8192"), "only 8192 KiB"), (FOUND.replace("uverbs0", "uverbs1"), "not open uverbs0")],
)
def test_the_proof_fails_without_a_device_or_under_a_limit(api, monkeypatch, log, words):
    with pytest.raises(FleetError, match=words):
        prove(api, monkeypatch, log)


def test_the_pods_script_tells_the_real_limit_and_then_runs_the_command_as_it_is():
    command = ["sh", "-c", 'ulimit -l 16; exec "$@"', "sh", *in_the_pod.before(["echo", "a  $HOME"])]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert (lines[0], lines[-1]) == ("rdma: memlock 16", "a  $HOME")
