"""What a plan notes of a host as it is, and the plan that puts it back."""

from dataclasses import replace

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_toolkit import planner as toolkit
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.nvidia_driver import install, state
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import rollback

from tests.unit.clusters import GPU, cluster, daemon_set, host_plan, node, plan, plugin_pod
from tests.unit.hosts import (
    DRIVER,
    KERNEL,
    WORKING_TOOLKIT,
    changed,
    holder,
    installed,
    kernel_state,
    our_record,
    serving,
    standalone,
    working_driver,
)
from tests.unit.run.test_jobs import NEW, UPGRADE, one, out
from tests.unit.sharing import UNLABELLED, converged, fresh, sharing

DRAIN = {"gpu_allow_drain": True}
PACKAGED = {"driver__runfile": False, "packages": installed(nvidia_open=f"{DRIVER}-1")}
REVISION = "/apis/apps/v1/namespaces/kube-system/controllerrevisions/gpufleet-exclusive-abc"


@pytest.mark.parametrize("variables", [{}, {"gpu_node_labels": "team=ml"}, {"gpu_cuda_toolkits": "12.4"}])
def test_there_is_no_way_back_from_what_can_break_nothing(variables):
    assert "rollback" not in plan(serving(variables=variables))["job"]


def test_site_puts_a_driver_back_without_a_second_drain():
    host = serving(variables={**UPGRADE, **DRAIN})
    failed = plan(host)
    back = rollback.plan(replace(host, facts=serving(**working_driver(NEW)).facts), out(), failed)
    assert (failed["record"]["driver"], back["nvidia_driver"]["version"]) == (DRIVER, DRIVER)
    assert back["service"] == {"taint": True, "drain": False, "park": True, "holders": [], "vacant": False}
    assert (back["verify"]["steps"], back["verify"]["resources"]) == (["prove"], {GPU: 1})


def test_a_host_outside_a_cluster_has_a_way_back_too():
    failed = host_plan(standalone(UPGRADE, **working_driver(), **WORKING_TOOLKIT))
    back = rollback.plan(standalone(UPGRADE, **working_driver(NEW)), None, failed)
    assert (back["nvidia_driver"]["version"], back["container_proof"], back["verify"]["steps"]) == (DRIVER, False, [])
    assert host_plan(serving(variables={**UPGRADE, **DRAIN}, kubelet__active=False))["job"]["rollback"]["proves"]


def test_packages_that_were_not_ours_come_back_at_their_exact_versions():
    host = serving(variables={**UPGRADE, **DRAIN, "gpu_driver_takeover": True}, **PACKAGED)
    back = rollback.plan(replace(host, facts=serving(**working_driver(NEW)).facts), out(), plan(host))["nvidia_driver"]
    assert (list(back["packages"]["install"]), "uninstall" in back["steps"]) == ([f"nvidia-open={DRIVER}-1"], True)


def test_a_driver_that_does_not_work_is_not_asked_for():
    broken = {"driver__smi": {"gpus": [], "error": "no devices"}}
    result = plan(serving(variables={**UPGRADE, **DRAIN}, **broken))
    assert ("rollback" in result["job"], DRIVER in str(result["needs_files"])) == (False, False)


def test_a_toolkit_comes_back_at_its_version():
    host = serving(variables={"gpu_toolkit_version": "1.20.0"})
    back = rollback.plan(serving(toolkit__version="1.20.0"), out(), plan(host))["container_toolkit"]
    assert f"{toolkit.PACKAGES[0]}=1.19.1-1" in back["packages"]["install"]


def test_a_class_comes_back_with_its_labels_and_its_replicas_whatever_the_inventory_says():
    where = converged(sharing("time_slicing", {"gpu_replicas": 3}))
    host = sharing("mps", {**DRAIN, "gpu_replicas": 5})
    failed = plan(host, where)
    back = rollback.plan(host, out(labels={marks.CLASS_LABEL: "mps"}), failed)
    assert (back["job"]["old_class"], back["in_force"]["gpu_class"], back["in_force"]["gpu_replicas"]) == (
        "mps",
        "time_slicing",
        3,
    )
    assert back["node_class"]["labels"] == where.snapshot.nodes["gpu1"]["metadata"]["labels"]
    assert back["verify"]["resources"] == {"nvidia.com/gpu.shared": 3}
    assert failed["job"]["rollback"]["shared"]["daemon_sets"] == ["gpufleet-mps-5", "gpufleet-mps-5-mps-control-daemon"]


def test_a_node_that_had_no_class_is_given_back_unless_it_never_served():
    host = sharing("time_slicing", DRAIN)
    back = rollback.plan(host, out(labels={marks.CLASS_LABEL: "time_slicing"}), plan(host, fresh()))
    assert (back["node_class"]["steps"], back["verify"]["resources"]) == (["restore_labels"], {GPU: 1})
    unproven = cluster(node(**UNLABELLED, spec={"taints": [marks.UNPROVEN]}), daemon_sets=[], plugin_pods={})
    assert "rollback" not in plan(host, unproven)["job"]


def with_revision(template, live):
    pod = plugin_pod(generation="0")
    pod["metadata"]["labels"]["controller-revision-hash"] = "abc"
    where = cluster(node(), daemon_sets=[live], plugin_pods={"gpu1": [pod]})
    revision, fetch = {"data": {"spec": {"template": {**template, "$patch": "replace"}}}}, where.snapshot.fetch
    return replace(where, snapshot=replace(where.snapshot, fetch=lambda p: revision if p == REVISION else fetch(p)))


def test_the_template_that_comes_back_is_the_one_that_the_node_ran():
    old = daemon_set(gpu_device_plugin_image="old:1")["spec"]["template"]
    (before,) = plan(serving(), with_revision(old, daemon_set()))["job"]["rollback"]["shared"]["objects"]
    assert (before["spec"]["template"], before["metadata"]["annotations"], "status" in before) == (old, {}, False)


def test_a_template_that_was_put_back_replaces_no_pod():
    assert plan(serving(), with_revision(daemon_set()["spec"]["template"], daemon_set()))["steps"] == []


def test_requests_come_with_the_next_change_and_are_no_change_themselves():
    old = daemon_set()
    assert old["spec"]["template"]["spec"]["containers"][0].pop("resources")["requests"].keys() == {"cpu", "memory"}
    where = cluster(node(), daemon_sets=[old])
    assert plan(serving(), where)["steps"] == []
    new = plan(serving(variables={"gpu_device_plugin_image": "new:1"}), where)["device_plugin"]["objects"][-1]
    assert "requests" in new["spec"]["template"]["spec"]["containers"][0]["resources"]


@pytest.mark.parametrize(
    ("variables", "facts", "ahead"),
    [
        ({"gpu_driver_share_build": False}, {}, True),
        ({"gpu_driver_method": "nvidia", "gpu_driver_takeover": True}, {}, True),
        ({"gpu_driver_version": "470.256.02"}, {}, True),
        (
            {},
            {"driver__holders": [holder("pod")], "driver__kernels": {KERNEL: kernel_state(DRIVER, headers=False)}},
            False,
        ),
    ],
)
def test_a_module_that_is_not_shared_is_still_tried_before_the_old_driver_goes(variables, facts, ahead):
    layer = one("upgrade_driver", {**UPGRADE, **variables}, **facts)["nvidia_driver"]
    assert (layer["trial"]["ahead"], layer["trial"]["kernels"], "prebuild" in layer) == (ahead, [KERNEL], False)


def test_the_runtimes_file_is_named_and_its_text_is_not():
    result = plan(serving(config="version = 2\n# password\n"))
    assert result["job"]["rollback"]["files"] == {"containerd": ["/etc/containerd/config.toml"]}
    assert "password" not in str(changed(result, {"diff": []}))


def test_a_driver_that_was_the_users_stays_theirs_and_ours_gets_its_record_back():
    variables = {**UPGRADE, **DRAIN, "gpu_driver_method": "nvidia", "gpu_driver_takeover": True}
    now = serving(variables=variables, own_files={install.PIN: "new", **our_record(DRIVER, NEW, method="nvidia")})
    back = rollback.plan(now, out(), plan(serving(variables=variables)))
    assert back["job"]["remove_files"] == {"paths": [state.RECORD, install.PIN]}
    back = rollback.plan(now, out(), plan(serving(variables=variables, own_files=our_record(DRIVER))))
    assert back["nvidia_driver"]["files"][state.RECORD] == our_record(DRIVER)[state.RECORD]


def test_a_limit_ranges_default_is_left_to_apply():
    ranges = {"items": [{"spec": {"limits": [{"min": {"cpu": "10m"}, "defaultRequest": {"cpu": "10m"}}]}}]}
    where = fresh(objects={"/api/v1/namespaces/kube-system/limitranges": ranges})
    pod = plan(serving(), where)["device_plugin"]["objects"][-1]["spec"]["template"]["spec"]
    assert pod["containers"][0]["resources"] == {"requests": {"memory": "0"}}
