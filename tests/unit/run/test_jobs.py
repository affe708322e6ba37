"""What the day-2 playbooks plan."""

import json
from dataclasses import replace

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import store
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes import workloads
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common.draft import LAYERS
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_toolkit import planner as toolkit
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.nvidia_driver import holders, prebuild
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet, rollback

from tests.unit.clusters import assert_refused, cluster, daemon_set, node, plan, texts
from tests.unit.hosts import (
    DRIVER,
    KERNEL,
    changed,
    holder,
    installed,
    kernel_state,
    our_record,
    serving,
    working_driver,
)
from tests.unit.layers.scheduler_policy.test_planner import SERVICE, TOLD, control_node, control_plane, patched
from tests.unit.sharing import IMAGES, UNLABELLED, converged, fresh, sharing

NEW = "580.178.04"
UPGRADE = {"gpu_driver_version": NEW}
JOINED = {store.JOIN_RECORD: '{"format": 1}'}


def run(job, hosts, where=None, other_control_planes=()):
    return fleet.plan(hosts, list(LAYERS), where or cluster(*(node(h.name) for h in hosts)), other_control_planes, job)


def one(job, variables=None, where=None, **facts):
    return run(job, [serving(variables=variables, **facts)], where)["hosts"]["gpu1"]


def out(name="gpu1", labels=None, **details):
    annotations = {**node()["metadata"]["annotations"], **marks.out_patch(node(), details)["metadata"]["annotations"]}
    item = node(name, metadata__annotations=annotations, spec={"unschedulable": True, "taints": [marks.UNPROVEN]})
    return item if labels is None else changed(item, {"metadata__labels": labels})


def test_a_switch_drains_parks_and_clears_and_leaves_the_driver_alone():
    host = sharing("mps", {"gpu_new_class": "Exclusive", **UPGRADE})
    result = run("switch_class", [host], converged(sharing("mps")))["hosts"]["gpu1"]
    assert (result["refusals"], result["nvidia_driver"]["steps"], result["verify"]["steps"]) == ([], [], ["prove"])
    assert result["service"] == {"taint": True, "drain": True, "park": True, "holders": [], "vacant": False}
    assert result["job"]["leftovers"]["commands"] == [["nvidia-smi", "--compute-mode=DEFAULT"]]
    assert "still has gpu_class=mps" in result["job"]["reminder"]


def test_site_switches_only_with_consent_and_finishes_a_switch_that_was_cut_off():
    assert_refused(plan(sharing("mps")), "from exclusive to mps", "gpu_allow_drain")
    result = plan(sharing("mps", {"gpu_allow_drain": True}), cluster(out(labels={})))
    assert (result["job"]["old_class"], result["service"]["park"]) == ("exclusive", True)


def test_a_switch_reaches_the_schedulers_beyond_the_limit():
    beyond = [replace(control_plane(), outside=True)]
    host = serving(variables={"gpu_new_class": "gpushare", **IMAGES})
    result = run("switch_class", [host], cluster(node(), control_node()), beyond)
    assert (result["refusals"], result["agents"]) == ([], {"cp1": "gpu1"})


def foreign(**metadata):
    theirs = {"metadata": {"name": "old", "namespace": "gpu", **metadata}, "spec__template__spec__nodeSelector": {}}
    return fresh(daemon_sets=[changed(daemon_set(), theirs)])


@pytest.mark.parametrize(("name", "drains"), [("exclusive", False), ("time_slicing", True)])
def test_takeover_drains_only_if_the_node_will_offer_something_else(name, drains):
    result = plan(sharing(name, {"gpu_takeover": "yes", "gpu_allow_drain": drains}), foreign())
    assert (result["refusals"], result["service"]["drain"], result["verify"]["steps"]) == ([], drains, ["prove"])
    assert result["node_class"]["foreign"] == ["/apis/apps/v1/namespaces/gpu/daemonsets/old"]


def test_another_operators_plugin_is_not_taken_over():
    where = foreign(ownerReferences=[{"kind": "ClusterPolicy", "name": "default"}])
    assert_refused(plan(sharing("exclusive", {"gpu_takeover": True}), where), "Have its operator keep it off")


@pytest.mark.parametrize("resumed", [False, True])
def test_the_gpu_operators_plugin_is_taken_over_by_its_own_label(resumed):
    where = foreign(ownerReferences=[{"kind": "ClusterPolicy", "name": "default"}])
    where.snapshot.daemon_sets[0]["spec"]["template"]["spec"]["nodeSelector"] = {marks.OPERATORS_SWITCH: "true"}
    cut_off = marks.operators_plugin_patch({}, runs=False)["metadata"]["labels"]
    where.snapshot.nodes["gpu1"]["metadata"]["labels"] = cut_off if resumed else {marks.OPERATORS_SWITCH: "true"}
    result = plan(sharing("exclusive", {"gpu_takeover": not resumed}), where)
    assert (result["refusals"], result["service"]["drain"], len(result["node_class"]["foreign"])) == ([], False, 1)


@pytest.mark.parametrize("labels", [{}, {marks.OPERATORS_SWITCH: "paused-for-driver-upgrade"}])
def test_a_node_that_the_gpu_operator_would_come_to_is_refused_until_it_is_told_to_stay_away(labels):
    where = foreign()
    where.snapshot.daemon_sets[0]["spec"]["template"]["spec"]["nodeSelector"] = {marks.OPERATORS_SWITCH: "true"}
    where.snapshot.nodes["gpu1"]["metadata"]["labels"] = labels
    assert_refused(plan(sharing("exclusive", {"gpu_takeover": True}), where), "would start its own plugin")
    away = {"gpu_node_labels": {"nvidia.com/gpu.deploy.operands": "false"}}
    assert plan(sharing("exclusive", away), where)["refusals"] == []


def test_the_gpu_operators_mig_manager_is_refused_beside_our_layout():
    where = fresh()
    where.snapshot.nodes["gpu1"]["metadata"]["labels"] = {"nvidia.com/gpu.deploy.mig-manager": "true"}
    assert_refused(plan(sharing("mig", {"gpu_mig_layout": "7x1g.5gb"}, device="20b0"), where), "would undo our layout")


@pytest.mark.parametrize("consent", [False, True])
def test_an_extender_entry_made_by_hand_is_taken_over_only_with_consent(consent):
    found = patched().secrets["config_files"]["scheduler"]
    files = {path: file["text"].replace("10.96.7.7:12345", "127.0.0.1:32766") for path, file in found.items()}
    hosts = [control_plane(variables={"gpu_takeover": consent}, files=files), sharing("gpushare")]
    result = run("", hosts, fresh(control_node(), objects=SERVICE))["hosts"]["cp1"]
    assert ("gpu_takeover=true" in str(result["refusals"])) is not consent


def test_an_upgrade_has_a_canary_and_keeps_each_nodes_class_whatever_the_inventory_says():
    hosts = [serving(name, {**UPGRADE, "gpu_max_unavailable": 3, "gpu_class": "mps"}) for name in ("gpu1", "gpu2")]
    result = run("upgrade_driver", hosts)
    first = result["hosts"]["gpu1"]
    assert (result["batches"], first["refusals"], first["in_force"]["gpu_class"]) == ([1, 3], [], "exclusive")
    assert (first["node_class"]["steps"], first["device_plugin"]["steps"]) == (["unpark"], [])


@pytest.mark.parametrize(
    ("staged", "fetched"), [([], [NEW, DRIVER]), ([f"/var/cache/gpufleet/nvidia-driver-{DRIVER}.run"], [NEW])]
)
def test_the_old_installer_is_at_hand_before_the_drain(staged, fetched):
    result = one("upgrade_driver", UPGRADE, driver__staged=staged)
    assert [need["url"].split("/")[-2] for need in result["needs_files"]] == fetched
    assert "rollback" not in one("upgrade_driver", {**UPGRADE, "gpu_driver_rollback": "no"})["job"]


def test_the_way_back_outlives_a_run_that_was_cut_off_after_the_install():
    host = serving(variables=UPGRADE, **working_driver(NEW))
    result = run("upgrade_driver", [host], cluster(out(labels={}, driver=DRIVER)))["hosts"]["gpu1"]
    assert (result["node_class"]["steps"], result["verify"]["steps"]) == (["unpark"], ["prove"])
    back = rollback.plan(host, out(labels={}), result)
    assert (back["nvidia_driver"]["version"], back["service"]["park"]) == (DRIVER, True)


@pytest.mark.parametrize("method", ["nvidia", "distribution"])
def test_a_packaged_driver_is_staged_and_has_a_way_back(method):
    variables = {**UPGRADE, "gpu_driver_method": method}
    facts = {"driver__runfile": False, "packages": installed(nvidia_open=f"{DRIVER}-1")}
    result = one("upgrade_driver", variables, **facts)
    assert (result["refusals"], result["job"]["rollback"]["settings"]["gpu_driver_version"]) == ([], DRIVER)
    staged = prebuild.packages_to_stage(result["nvidia_driver"], result["package_setup"])
    assert [name for name in staged["install"] if NEW in name]
    assert DRIVER not in str(staged)


def test_a_listed_service_is_stopped_and_is_started_by_the_run_that_finishes():
    first = one("upgrade_driver", UPGRADE, driver__holders=[holder("host", "nv-hostengine", "nvidia-dcgm.service")])
    assert (first["refusals"], first["nvidia_driver"]["stop"]) == ([], ["nvidia-dcgm"])
    left = {holders.STOPPED: first["nvidia_driver"]["files"][holders.STOPPED]}
    assert one("upgrade_driver", UPGRADE, **working_driver(NEW), own_files=left)["nvidia_driver"]["start"] == [
        "nvidia-dcgm"
    ]


@pytest.mark.parametrize(
    ("job", "variables", "facts", "words"),
    [
        ("switch_class", {}, {}, ["gpu_new_class is not set"]),
        ("upgrade_driver", {}, {}, ["Set gpu_driver_version"]),
        ("maintenance", {}, {}, ["out or back"]),
        ("maintenance", {"gpu_maintenance": "out", "gpu_maintenance_reboot": True}, {}, ["gpu_allow_reboot"]),
        (
            "maintenance",
            {"gpu_maintenance": "Back", "gpu_maintenance_reboot": True, "gpu_allow_reboot": True},
            {"driver__next_boot": "7.0", "driver__kernels": {KERNEL: kernel_state(DRIVER), "7.0": kernel_state()}},
            ["kernel 7.0, which has no module"],
        ),
        ("remove_node", {"gpu_confirm": "gpu2"}, {}, ["not named in gpu_confirm"]),
        ("reset", {"gpu_confirm": "gpu1"}, {"kubelet__control_plane": True}, ["gpu_confirm_destroy"]),
    ],
)
def test_refusal(job, variables, facts, words):
    assert_refused(one(job, variables, **facts), *words)


def test_a_node_in_maintenance_is_left_alone_and_takes_up_room():
    hosts = [serving(variables=UPGRADE), serving("gpu2", {**UPGRADE, "gpu_allow_drain": True})]
    result = run("", hosts, cluster(out(maintenance=True, reason="maintenance: fan"), node("gpu2")))
    assert (result["hosts"]["gpu1"]["steps"], result["serving"]) == ([], ["gpu2"])
    assert_refused(result, "gpu_max_unavailable is 1", "gpu1 (maintenance: fan)")


def test_no_more_nodes_go_into_maintenance_than_are_allowed_out():
    hosts = [serving(name, {"gpu_maintenance": "out"}) for name in ("gpu1", "gpu2")]
    assert_refused(run("maintenance", hosts), "gpu_max_unavailable is 1")


@pytest.mark.parametrize(
    ("records", "steps"),
    [(JOINED, ["stop_plugin", "reset_kubeadm", "delete_node"]), ({}, ["stop_plugin", "remove_labels"])],
)
def test_only_a_host_that_we_joined_leaves_the_cluster(records, steps):
    assert one("remove_node", {"gpu_confirm": "gpu1"}, own_files=records)["job"]["steps"] == steps


def test_reset_removes_only_what_is_on_record_as_ours():
    theirs = one("reset", {"gpu_confirm": "gpu1", "gpu_driver_takeover": True}, own_files=JOINED)
    assert "remove_packages" not in theirs["job"]["steps"]
    assert theirs["nvidia_driver"]["steps"] == theirs["container_runtime"]["steps"] == []
    records = {store.PACKAGE_RECORD: json.dumps({"format": 1, "installed": toolkit.PACKAGES}), **our_record(DRIVER)}
    ours = one("reset", {"gpu_confirm": "gpu1"}, own_files={**JOINED, **records})
    assert (ours["refusals"], ours["job"]["remove_packages"]["remove"]) == ([], sorted(toolkit.PACKAGES))
    assert "uninstall driver" in texts(ours)
    assert "default_runtime_name" in str(ours["diff"])


def destroy(named="cp1", record=True, inventory=("cp1", "cp2", "gpu1"), nodes=()):
    variables = {"gpu_confirm": "cp1,cp2,gpu1", "gpu_confirm_destroy": named}
    founded = {"kubelet__record": {"format": 1, "initialised": True} if record else None}
    hosts = [
        control_plane("cp1", variables, kubelet__control_plane=True, **founded),
        control_plane("cp2", variables, kubelet__control_plane=True, own_files=JOINED),
        serving(variables=variables, own_files=JOINED),
    ]
    return fleet.destruction(hosts, cluster(*(node(name) for name in (*inventory, *nodes))), list(inventory))


def test_a_cluster_is_destroyed_with_no_drain_and_its_founder_last():
    result = destroy()
    assert (result["refusals"], result["new"], result["serving"]) == ([], ["gpu1"], ["cp2", "cp1"])
    assert not any(any(each["service"].values()) or each["refusals"] for each in result["hosts"].values())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({"named": "yes"}, "created on cp1"), ({"record": False}, "created by us"), ({"nodes": ["x"]}, "not reach x")],
)
def test_a_cluster_is_not_destroyed(arguments, words):
    assert_refused(destroy(**arguments), words)


def test_a_class_is_removed_only_once_no_node_has_it_and_from_every_scheduler():
    where = converged(sharing("gpushare"), fresh(control_node(told=TOLD)))
    retired = {"gpu_remove_classes": "gpushare"}
    host = replace(patched(), settings={**patched().settings, "gpu_remove_classes": ["gpushare"]})
    assert_refused(run("", [host], where), "the class of gpu1")
    where.snapshot.nodes["gpu1"] = node(**UNLABELLED)
    result = run("", [host], where)
    assert (result["refusals"], result["schedulers"], result["removed_classes"]) == ([], ["cp1"], ["gpushare"])
    assert_refused(run("", [serving(variables=retired)], where), "does not reach cp1")


def test_workers_alone_can_not_be_told_to_destroy_their_cluster():
    worker = serving(variables={"gpu_confirm": "gpu1", "gpu_confirm_destroy": "yes"}, own_files=JOINED)
    assert_refused(fleet.destruction([worker], None, ["gpu1"]), "created by us")


def test_a_gpu_node_that_was_left_out_is_not_opened_as_a_plain_one():
    assert_refused(plan(serving(variables={"gpu_class": ""}), cluster(out(labels={}))), "needs its proof")


def test_a_node_that_stays_in_the_cluster_is_put_back_after_its_reset():
    result = one("reset", {"gpu_confirm": "gpu1"}, fresh(), own_files=our_record(DRIVER))
    assert (result["service"]["drain"], result["job"]["steps"]) == (True, ["remove_labels"])


def test_site_mends_a_node_in_maintenance_when_told_and_it_stays_out():
    result = plan(serving(variables={"gpu_maintenance": "out"}, kubelet__active=False), cluster(out(maintenance=True)))
    assert (result["kubeadm"]["steps"], "ends_maintenance" in result["job"]) == (["restart"], False)
    assert result["steps"][-1]["text"].endswith("and keep the node in maintenance")


def test_a_class_is_not_removed_in_the_run_that_switches_its_last_node():
    host = sharing("exclusive", {"gpu_remove_classes": "gpushare", "gpu_allow_drain": True})
    assert_refused(run("", [host], converged(sharing("gpushare"))), "the class of gpu1")


def test_a_node_that_goes_back_to_an_isolating_plugin_stays_isolated_whatever_its_chart_has_besides():
    def theirs(name, **pod):
        return {"metadata": {"name": name, "namespace": "nvidia"}, "spec": {"template": {"spec": pod}}}

    image, sockets = "nvcr.io/nvidia/k8s-device-plugin:v0.17.0", {"hostPath": {"path": workloads.SOCKETS}}
    plugin = theirs("plugin", containers=[{"image": image, "env": [workloads.BY_MOUNTS]}], volumes=[sockets])
    daemon = theirs("mps", containers=[{"image": image, "command": ["mps-control-daemon"]}])
    taken = node(metadata__labels={marks.CLASS_LABEL: "exclusive", marks.TAKEN_LABEL: "true"})
    result = one("remove_node", {"gpu_confirm": "gpu1"}, cluster(taken, daemon_sets=[plugin, daemon]))
    assert (result["refusals"], result["container_toolkit"]["steps"]) == ([], [])
