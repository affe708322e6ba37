"""Telling the schedulers of extenders: all of them, or none."""

from dataclasses import replace

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube.snapshot import KUBEADM_CONFIG
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import new_cluster
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.scheduler_policy import extenders
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.scheduler_policy import planner as scheduler
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.scheduler_policy.patch import MANIFEST
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run.host_planner import LAYERS

from tests.unit.clusters import assert_refused, node, texts
from tests.unit.hosts import bare, changed, serving
from tests.unit.sharing import IMAGES, converged, fresh, sharing

RESOURCE = "aliyun.com/gpu-mem"
CONFIG = "/etc/kubernetes/scheduler-config.yaml"
SERVICE = {
    "/api/v1/namespaces/kube-system/services/gpufleet-gpushare-extender": {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "gpufleet-gpushare-extender", "namespace": "kube-system"},
        "spec": {"clusterIP": "10.96.7.7"},
    }
}
STOCK = """apiVersion: v1
kind: Pod
metadata: {name: kube-scheduler, namespace: kube-system}
spec:
  containers:
  - name: kube-scheduler
    image: registry.k8s.io/kube-scheduler:v1.33.5
    command: [kube-scheduler, --kubeconfig=/etc/kubernetes/scheduler.conf]
"""
BINDER = {"urlPrefix": "http://192.0.2.9", "bindVerb": "bind", "managedResources": [{"name": "example.com/disk"}]}


def control_plane(name="cp1", variables=None, files=None, **facts):
    variables = {"gpu_class": "", **(variables or {})}
    return serving(name, variables, control_plane=True, scheduler_files=files or {MANIFEST: STOCK}, **facts)


def control_node(name="cp1", told=None):
    annotations = marks.extenders_patch({}, told)["metadata"]["annotations"] if told else {}
    return node(name, metadata__labels={marks.CONTROL_PLANE_LABELS[0]: ""}, metadata__annotations=annotations)


def run(hosts, *nodes, objects=None, other_control_planes=()):
    objects = SERVICE if objects is None else objects
    return fleet.plan(hosts, list(LAYERS), fresh(*nodes, objects=objects), other_control_planes)


def wanted(host):
    return extenders.entries(["gpushare"], host.settings, SERVICE.get)


def patched(name="cp1", newer=()):
    result = scheduler.patch(control_plane(), "1.33.5", wanted(control_plane()))
    files = {each.path: each.text for each in (result.config, result.manifest)}
    return control_plane(name, files=files, scheduler={"newer": list(newer)})


TOLD = extenders.digests(wanted(control_plane()))


def test_the_address_is_the_services_own_and_only_its_resource_is_managed():
    (entry,) = wanted(control_plane())
    assert entry["urlPrefix"] == "http://10.96.7.7:12345/gpushare-scheduler"
    assert entry["managedResources"] == [{"name": RESOURCE}]


def test_the_users_own_address_and_tls_files_replace_ours():
    own = {
        "urlPrefix": "https://a.example",
        "tlsConfig": {"caFile": "/ca.crt"},
        "managedResources": [{"name": RESOURCE}],
    }
    host = control_plane(variables={"gpu_scheduler_extenders": [own]})
    assert wanted(host) == [{**wanted(control_plane())[0], **own}]
    assert "/ca.crt" in scheduler.patch(host, "1.33.5", wanted(host)).manifest.text


def test_every_control_plane_is_patched_and_is_no_serving_node_for_that():
    result = run([control_plane(), control_plane("cp2"), sharing("gpushare")], control_node(), control_node("cp2"))
    assert (result["refusals"], result["schedulers"], result["serving"]) == ([], ["cp1", "cp2"], ["gpu1"])


def test_a_class_playbook_reaches_the_control_planes_only_if_its_class_needs_them():
    assert run([sharing("gpushare")], control_node(), other_control_planes=[control_plane()])["schedulers"] == ["cp1"]
    assert list(run([sharing("mps")], control_node(), other_control_planes=[control_plane()])["hosts"]) == ["gpu1"]


@pytest.mark.parametrize(
    ("in_run", "told", "refused"),
    [
        ([], None, True),
        (["cp1"], None, True),
        ([], TOLD, False),
        (["cp1"], TOLD, False),
        (["cp1"], {RESOURCE: "old"}, True),
    ],
)
def test_a_partial_set_is_refused_unless_the_others_have_the_same(in_run, told, refused):
    result = run([*map(control_plane, in_run), sharing("gpushare")], control_node(told=told), control_node("cp2", told))
    assert ("--limit kube_control_plane,gpu1" in str(result["refusals"])) is refused


def test_a_cluster_without_control_planes_of_its_own_is_refused():
    assert_refused(run([sharing("gpushare")]), "no node is a control plane", "time_slicing")


@pytest.mark.parametrize(
    ("host", "told", "stored", "steps"),
    [
        (patched(), TOLD, "", []),
        (patched(), None, "", ["note"]),
        (patched(newer=[CONFIG]), TOLD, "", ["restart"]),
        (patched(), TOLD, "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n", ["record"]),
    ],
    ids=["converged", "cut before the note", "edited by hand", "not in kubeadm-config"],
)
def test_what_is_left_to_do_is_read_from_the_state(host, told, stored, steps):
    objects = {**SERVICE, KUBEADM_CONFIG: {"data": {"ClusterConfiguration": stored}}}
    result = run([host, sharing("gpushare")], control_node(told=told), objects=objects)
    assert result["hosts"]["cp1"]["scheduler_policy"]["steps"] == steps


def test_a_run_without_the_classs_hosts_keeps_its_extender_and_will_not_remove_it():
    where = converged(sharing("gpushare"), fresh(control_node()))
    where = replace(where, snapshot=replace(where.snapshot, fetch=SERVICE.get))
    assert "merge the extenders" in texts(fleet.plan([control_plane()], list(LAYERS), where)["hosts"]["cp1"])
    removing = control_plane(variables={"gpu_scheduler_remove": RESOURCE})
    assert_refused(fleet.plan([removing], list(LAYERS), where)["hosts"]["cp1"], "still need its extender")


def test_an_extender_that_no_node_needs_is_removed_on_request():
    host = replace(patched(), settings=changed(patched().settings, {"gpu_scheduler_remove": [RESOURCE]}))
    result = run([host], control_node(told=TOLD))
    assert (result["refusals"], result["hosts"]["cp1"]["scheduler_policy"]["steps"]) == ([], ["patch"])
    assert RESOURCE not in scheduler.patch(host, "1.33.5", []).config.text


def test_a_second_binder_is_refused_even_before_there_is_a_cluster():
    variables = {"gpu_class": "gpushare", "gpu_scheduler_extenders": [BINDER], **IMAGES}
    box = bare("box", variables, control_plane=True)
    result = fleet.plan([box], list(LAYERS), new_cluster.target(["box"], ["box"], {"box": box}, {}))
    assert_refused(result["hosts"]["box"], "bind")


def test_a_copy_of_the_manifest_is_refused():
    host = control_plane(files={MANIFEST: STOCK, MANIFEST + ".bak": STOCK})
    assert_refused(run([host, sharing("gpushare")], control_node())["hosts"]["cp1"], ".bak defines the same pod")


@pytest.mark.parametrize(("present", "steps"), [([], ["tool"]), (["/usr/local/bin/kubectl-inspect-gpushare"], [])])
def test_the_inspect_tool_is_installed_on_request(present, steps):
    host = control_plane(variables={"gpu_gpushare_inspect": "yes"}, kubectl_plugins=present)
    assert run([host], control_node())["hosts"]["cp1"]["scheduler_policy"]["steps"] == steps


def test_a_service_that_is_gone_needs_every_control_plane():
    result = run([sharing("gpushare")], control_node(told=TOLD), objects={})
    assert_refused(result, "does not reach cp1")


def test_removing_an_extender_that_was_added_by_hand_needs_every_control_plane():
    host = replace(patched(), settings=changed(patched().settings, {"gpu_scheduler_remove": [RESOURCE]}))
    assert_refused(run([host], control_node(), control_node("cp2")), "does not reach cp2")
    assert_refused(run([host, patched("cp2")], control_node(), control_node("cp2")), "differ in gpu_scheduler_remove")


def test_an_entry_to_merge_over_ours_waits_until_the_class_is_there():
    own = [{"managedResources": [{"name": RESOURCE}], "httpTimeout": "20s"}]
    assert run([control_plane(variables={"gpu_scheduler_extenders": own})], control_node())["schedulers"] == []


def test_the_role_alone_does_not_point_at_an_extender_that_is_not_deployed():
    result = fleet.plan([control_plane(), sharing("gpushare")], ["scheduler_policy"], fresh(control_node()))
    assert_refused(result, "gpufleet-gpushare-extender is not deployed", "device_plugin")
