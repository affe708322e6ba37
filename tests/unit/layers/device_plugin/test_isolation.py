"""Keeping cards from containers that asked for none, and the policies for the old images."""

from dataclasses import replace

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import store
from ansible_collections.gpufleet.k8s.plugins.plugin_utils import classes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes.workloads import isolates
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks, nodes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube.manifests import MUTATING
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import config as kubeadm
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status.cluster import Cluster
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet, host_planner

from tests.unit import pod_shapes
from tests.unit.classes.test_volcano import with_volcano
from tests.unit.cluster.fake_api import workload
from tests.unit.clusters import assert_refused, founding, host_plan, node, plan, texts
from tests.unit.hosts import ISOLATING, bare, changed, holder, serving, settings_of, standalone
from tests.unit.sharing import OWN_VOLCANO, VALIDATING, converged, fresh, sharing

OFF = {"gpu_toolkit_isolation": False}
JOB = [{"kind": "Job", "controller": True}]
SERVING = ["exclusive", "time_slicing", "mps", "volcano_vgpu", "gpushare", "volcano"]


def start(name, **changes):
    return with_volcano(**changes) if classes.ALL[name].scheduler else fresh(**changes)


def with_pods(where, *pods):
    listed = {
        "/api/v1/pods": [
            changed(pod, {"metadata__ownerReferences": JOB}) if not nodes.owner(pod) else pod for pod in pods
        ]
    }
    return replace(where, snapshot=replace(where.snapshot, listing=lambda path: listed.get(path, [])))


def open_to_all(name, *pods, variables=None, **facts):
    """Plan a node that serves without isolation."""
    where = converged(sharing(name, OFF, toolkit_config=""), start(name))
    return plan(sharing(name, variables, toolkit_config="", **facts), with_pods(where, *pods))


def asking(name):
    limits = {"resources": {"limits": {classes.ALL[name].registers[0]: "1"}}}
    return changed(workload(), {"spec__containers": [limits]})


def policies(result, key="objects"):
    objects = result["device_plugin"][key]
    return [each["metadata"]["name"] for each in objects if each["kind"].endswith("AdmissionPolicy")]


@pytest.mark.parametrize("name", ["exclusive", "time_slicing", "mps", "volcano_vgpu"])
def test_unasked_the_toolkit_and_the_plugin_both_isolate(name):
    result = plan(sharing(name, toolkit_config=""), start(name))
    plugin = next(each for each in result["device_plugin"]["objects"] if each["kind"] == "DaemonSet")
    assert result["container_toolkit"]["isolate"] and isolates(plugin["spec"]["template"])


@pytest.mark.parametrize(
    ("name", "variable", "values"),
    [
        ("hami", "gpu_hami_values", lambda own: {"devicePlugin": own}),
        ("exclusive", "gpu_device_plugin_values", lambda own: own),
    ],
)
def test_a_chart_isolates_and_refuses_another_strategy(name, variable, values):
    helm = {"gpu_device_plugin_method": "helm"}
    given = plan(sharing(name, helm), fresh())["device_plugin"]["charts"][0]["values"]
    assert given.get("devicePlugin", given)["deviceListStrategy"] == "volume-mounts"
    own = {**helm, variable: values({"deviceListStrategy": "cdi-cri"})}
    assert_refused(plan(sharing(name, own), fresh()), "cdi-cri", "gpu_toolkit_isolation=false")
    assert plan(sharing(name, {**own, **OFF}), fresh())["refusals"] == []


@pytest.mark.parametrize("name", SERVING)
def test_a_node_on_which_no_pod_holds_a_card_is_isolated_and_proven_with_no_drain(name):
    done = {**asking(name), "status": {"phase": "Succeeded"}}
    result = open_to_all(name, workload("web"), done)
    assert (result["refusals"], result["verify"]["steps"]) == ([], ["prove"])
    assert result["service"] == {"taint": True, "drain": False, "park": False, "holders": [], "vacant": True}


@pytest.mark.parametrize("name", SERVING)
def test_otherwise_it_takes_consent_or_the_switch(name):
    assert_refused(open_to_all(name, asking(name)), "(ml/train)", "gpu_allow_drain=true", "gpu_toolkit_isolation=false")
    result = open_to_all(name, asking(name), variables={"gpu_allow_drain": True})
    assert (result["refusals"], result["service"]["drain"]) == ([], True)
    result = open_to_all(name, asking(name), variables={"gpu_toolkit_isolation": "false"})
    assert (result["refusals"], result["service"]["drain"], "hide the cards" in texts(result)) == ([], False, False)


def test_a_pod_that_has_a_card_unasked_holds_it_and_a_monitor_does_not():
    pod, holders = changed(workload(), {"metadata__uid": "uid-1"}), {"driver__holders": [holder("pod")]}
    assert_refused(open_to_all("exclusive", pod, **holders), "(ml/train)")
    assert_refused(open_to_all("gpushare", pod, driver__in_pods=["uid-1"]), "(ml/train)")
    pod["metadata"]["ownerReferences"] = [{"kind": "DaemonSet", "controller": True}]
    assert open_to_all("exclusive", pod, **holders)["refusals"] == []


def test_a_policy_that_another_run_deployed_does_not_make_a_node_isolated():
    where = converged(sharing("gpushare"))
    assert plan(sharing("gpushare"), where)["steps"] == []
    del where.snapshot.nodes["gpu1"]["metadata"]["annotations"][marks.ISOLATED]
    assert_refused(plan(sharing("gpushare"), with_pods(where, asking("gpushare"))), "(ml/train)")
    assert plan(sharing("gpushare"), where)["verify"]["steps"] == ["prove"]


def test_a_node_that_the_change_has_not_reached_keeps_its_plugin_and_is_not_told_to_turn_back():
    where = with_pods(converged(sharing("exclusive")), asking("exclusive"))
    where.snapshot.plugin_pods["gpu1"][0]["spec"]["containers"] = [{}]
    host = sharing("exclusive", {"gpu_driver_version": "580.178.04"}, toolkit_config="")
    upgrade = fleet.plan([host], [], where, job_name="upgrade_driver")["hosts"]["gpu1"]
    assert_refused(upgrade, "but not this host's toolkit", "site.yml")
    assert_refused(plan(sharing("exclusive", toolkit_config=""), where), "or run again when they have ended")


@pytest.mark.parametrize(
    ("security", "refused"),
    [({"runAsUser": 0}, True), ({"privileged": True}, False), ({"capabilities": {"add": ["SYS_ADMIN"]}}, False)],
)
def test_the_charts_plugin_must_be_able_to_see_the_cards(security, refused):
    variables = {"gpu_device_plugin_method": "helm", "gpu_device_plugin_values": {"securityContext": security}}
    assert ("SYS_ADMIN" in str(plan(sharing("exclusive", variables), fresh())["refusals"])) == refused


def test_a_node_that_an_earlier_release_isolated_only_stops_reading_annotations():
    result = plan(serving(toolkit_config=ISOLATING.partition("[")[0]))
    assert (result["container_toolkit"]["steps"], result["verify"]["steps"]) == (["isolation"], ["wait"])


def test_hosts_with_no_kubernetes_stay_as_they_are():
    for host in (standalone(), bare(), serving(toolkit_config=""), serving()):
        assert "isolation" not in host_plan(host)["container_toolkit"]["steps"]
    assert host_plan(standalone({"gpu_toolkit_isolation": True}))["container_toolkit"]["isolate"]


def test_roles_alone_agree_on_a_new_host_and_never_change_half_of_a_serving_one():
    assert host_planner.plan(bare(), ["container_toolkit"], None)["container_toolkit"]["isolate"]
    assert host_planner.plan(serving(toolkit_config=""), ["container_toolkit"], None)["steps"] == []
    assert_refused(host_planner.plan(serving(toolkit_config=""), ["device_plugin"], fresh()), "Run site.yml")


@pytest.mark.parametrize("name", ["exclusive", "gpushare"])
@pytest.mark.parametrize("isolated", [False, True])
def test_maintenance_proves_a_node_as_isolated_as_it_is(name, isolated):
    config = {"toolkit_config": ISOLATING * (isolated and name == "exclusive")}
    where = converged(sharing(name, {"gpu_toolkit_isolation": isolated}, **config))
    host = sharing(name, {"gpu_maintenance": "back", "gpu_toolkit_isolation": not isolated}, **config)
    result = fleet.plan([host], [], where, job_name="maintenance")["hosts"]["gpu1"]
    assert (result["refusals"], result["in_force"]["gpu_toolkit_isolation"]) == ([], isolated)


def test_a_host_that_leaves_the_cluster_serves_docker_again_and_a_node_that_stays_is_kept_isolated():
    def removed(**facts):
        host = serving(variables={"gpu_confirm": ["gpu1"]}, **facts)
        return fleet.plan([host], [], converged(sharing("exclusive")), job_name="remove_node")["hosts"]["gpu1"]

    assert removed(own_files={store.JOIN_RECORD: '{"format": 1}'})["container_toolkit"]["isolate"] is False
    assert removed()["container_toolkit"]["steps"] == []


def test_the_runtime_class_is_made_for_every_class_and_anothers_is_left():
    path = "/apis/node.k8s.io/v1/runtimeclasses/nvidia"
    for name in ("exclusive", "gpushare", "hami"):
        result = plan(sharing(name), fresh(objects={path: None}))
        assert "RuntimeClass nvidia" in result["diff"]
    objects = plan(sharing("exclusive"), fresh(objects={path: {"handler": "theirs"}}))["device_plugin"]["objects"]
    assert "RuntimeClass" not in [each["kind"] for each in objects]


@pytest.mark.parametrize("name", ["gpushare", "volcano"])
def test_the_old_classes_get_the_policies_that_the_cluster_serves(name):
    mend, isolation, refuse = (f"gpufleet-{name}-{end}" for end in ("keep-spec", "isolation", "old-fields"))
    result = plan(sharing(name, toolkit_config=ISOLATING), start(name))
    assert (result["refusals"], policies(result), policies(result, "absent")) == ([], [mend, isolation], [refuse])
    assert result["container_toolkit"]["isolate"] is False
    result = plan(sharing(name, OFF), start(name))
    assert (policies(result), policies(result, "absent")) == ([mend], [isolation, refuse])
    assert policies(plan(sharing(name, OFF), start(name, served=VALIDATING))) == [refuse]
    assert policies(plan(sharing(name, OFF), start(name, served={}))) == []
    words = ("would get every card", "--feature-gates=MutatingAdmissionPolicy=true", "gpu_toolkit_isolation=false")
    assert_refused(plan(sharing(name), start(name, served=VALIDATING)), *words)


def test_an_image_of_ones_own_has_no_pod_refused():
    result = plan(sharing("volcano", {**OFF, **OWN_VOLCANO}), start("volcano", served=VALIDATING))
    assert (policies(result), policies(result, "absent")) == ([], ["gpufleet-volcano-old-fields"])


def test_the_policy_goes_only_in_a_run_with_every_node_of_its_class():
    other = node("other", metadata__labels={marks.CLASS_LABEL: "gpushare"})
    where = converged(sharing("gpushare"), fresh(other))
    result = fleet.plan([sharing("gpushare", OFF)], list(host_planner.LAYERS), where)
    assert_refused(result, "gpu_toolkit_isolation", "other is not in this run")


def test_gpushares_programs_get_a_token_that_lasts():
    objects = plan(sharing("gpushare"), fresh())["device_plugin"]["objects"]
    order = [(each["kind"], each["metadata"]["name"]) for each in objects]
    for name in ("gpufleet-gpushare", "gpufleet-gpushare-extender"):
        account, secret, pods = (
            order.index(each) for each in (("ServiceAccount", name), ("Secret", f"{name}-token"), ("DaemonSet", name))
        )
        assert account < secret < pods  # a token with no account is deleted
        assert objects[secret]["type"] == "kubernetes.io/service-account-token"
        spec = objects[pods]["spec"]["template"]["spec"]
        assert not spec["automountServiceAccountToken"]
        assert {"name": "token", "secret": {"secretName": f"{name}-token"}} in spec["volumes"]


def test_status_names_a_stuck_pod_only_where_nothing_mends_it():
    pods = [{**pod_shapes.pod(each, "aliyun.com/gpu-mem"), "status": {"phase": "Pending"}} for each in ("plain", "os")]
    pods[1]["metadata"]["name"] = "new"
    old = converged(sharing("gpushare", OFF), fresh(served={}))
    assert Cluster(old.snapshot, pods).stuck == [{"name": "default/new", "class": "gpushare", "fields": ["spec.os"]}]
    assert Cluster(converged(sharing("gpushare")).snapshot, pods).stuck == []


GATE, API = f"{MUTATING}=true", "admissionregistration.k8s.io/v1beta1=true"


@pytest.mark.parametrize(
    ("version", "own", "flags", "served"),
    [
        ("1.33.4", {}, {}, None),
        ("1.34.3", {}, {"feature-gates": GATE, "runtime-config": API}, "v1beta1"),
        (
            "1.35.0",
            {"v": "2", "feature-gates": "A=true"},
            {"v": "2", "feature-gates": f"A=true,{GATE}", "runtime-config": API},
            "v1beta1",
        ),
        (
            "1.34.3",
            {"feature-gates": f"{MUTATING}=False"},
            {"feature-gates": f"{MUTATING}=False", "runtime-config": API},
            None,
        ),
        ("1.36.1", {}, {}, "v1"),
    ],
)
def test_a_new_cluster_serves_the_mutating_policy_beside_the_users_flags(version, own, flags, served):
    extra = [{"name": name, "value": value} for name, value in own.items()]
    given = settings_of(gpu_kubeadm_cluster_config={"apiServer": {"extraArgs": extra}})
    config = kubeadm.cluster_configuration(given, version)
    assert {each["name"]: each["value"] for each in config["apiServer"]["extraArgs"]} == flags
    assert kubeadm.policy_apis(config, version).get(MUTATING) == (served and f"admissionregistration.k8s.io/{served}")


def test_flags_in_kubeadms_older_form_are_refused():
    with pytest.raises(FleetError, match=r"not a list of mappings.*\n.*name: FLAG"):
        founding(bare(variables={"gpu_kubeadm_cluster_config": {"apiServer": {"extraArgs": {"v": "2"}}}}))
