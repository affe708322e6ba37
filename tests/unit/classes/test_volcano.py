"""Installing Volcano, or adopting the one that is there."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes import volcano_config
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run.host_planner import LAYERS

from tests.unit.clusters import assert_refused, node, plan, texts
from tests.unit.sharing import UNLABELLED, converged, fresh, sharing

DEFAULT = "actions: enqueue, allocate\ntiers:\n- plugins:\n  - name: gang  # ours\n  - name: predicates\n"


def with_volcano(tag="v1.15.1", text=DEFAULT, copies=1, args=("--scheduler-conf=/conf/v.conf",), **changes):
    container = {
        "image": f"volcanosh/vc-scheduler:{tag}",
        "args": list(args),
        "volumeMounts": [{"name": "conf", "mountPath": "/conf/"}],
    }
    deployment = {
        "metadata": {"name": "vc", "namespace": "batch", "annotations": {"meta.helm.sh/release-name": "mine"}},
        "spec": {
            "template": {
                "spec": {"containers": [container], "volumes": [{"name": "conf", "configMap": {"name": "own"}}]}
            }
        },
    }
    objects = {
        "/apis/apps/v1/deployments": {"items": [deployment] * copies},
        "/api/v1/namespaces/batch/configmaps/own": {"data": {"v.conf": text}},
    }
    return fresh(objects=objects, **changes)


def test_it_is_installed_with_sharing_on_and_runs_while_every_node_is_unproven():
    own = {"custom": {"default_tolerations": [{"key": "mine"}], "scheduler_config_override": DEFAULT}}
    host = sharing("volcano", {"gpu_volcano_values": own, "gpu_image_registry": "registry.example"})
    (chart,) = plan(host, fresh())["device_plugin"]["charts"]
    values = chart["values"]
    assert [each["key"] for each in values["custom"]["default_tolerations"]][:2] == ["mine", "gpufleet/unproven"]
    assert "# ours" in values["custom"]["scheduler_config_override"]
    assert "deviceshare.GPUSharingEnable: true" in values["custom"]["scheduler_config_override"]
    assert values["basic"] == {"image_registry": "registry.example", "image_pull_policy": "IfNotPresent"}


@pytest.mark.parametrize(
    ("tag", "named", "key"),
    [("v1.8.2", "1.15.1", "predicate."), ("v1.15.1", None, "deviceshare."), ("latest", "1.7.0", "predicate.")],
)
def test_an_adopted_one_gets_the_key_that_its_version_reads(tag, named, key):
    result = plan(sharing("volcano", {"gpu_volcano_version": named}), with_volcano(tag))
    assert "charts" not in result["device_plugin"]
    assert f"{key}GPUSharingEnable" in str(result["diff"])
    assert "custom.scheduler_config_override" in result["notes"][-1]
    assert result["verify"]["steps"] == ["prove"]


def test_one_whose_sharing_is_on_is_left_alone():
    where = with_volcano(text=volcano_config.merge(DEFAULT, "", "1.15.1", "share").text)
    assert "scheduler" not in plan(sharing("volcano"), where)["device_plugin"]["steps"]


@pytest.mark.parametrize(
    ("where", "words"),
    [
        (with_volcano("latest"), ["does not show Volcano's version", "gpu_volcano_version"]),
        (with_volcano(text=volcano_config.merge("", "", "1.15.1", "vgpu").text), ["mode vgpu on", "scheduler exits"]),
        (with_volcano(copies=2), ["several Volcano schedulers"]),
        (with_volcano(args=[]), ["does not read --scheduler-conf"]),
        (with_volcano(text=None), ["ConfigMap batch/own", "missing"]),
        (with_volcano(text="tiers: ["), ["v.conf in the ConfigMap batch/own"]),
    ],
)
def test_refusal(where, words):
    assert_refused(plan(sharing("volcano"), where), *words)


def test_a_renamed_image_is_still_found_and_a_volcano_without_its_scheduler_is_not_overwritten():
    where = with_volcano()
    (deployment,) = where.snapshot.fetch("/apis/apps/v1/deployments")["items"]
    deployment["spec"]["template"]["spec"]["containers"][0]["image"] = "harbor.example/ai/volcano-scheduler:v1.9.0"
    assert "turn GPU sharing on in Volcano 1.9.0" in texts(plan(sharing("volcano"), where))
    remains = fresh(objects={"/apis/scheduling.volcano.sh": {"kind": "APIGroup"}})
    assert_refused(plan(sharing("volcano"), remains), "would overwrite")


def test_a_restart_that_a_cut_off_run_left_out_is_planned():
    where = with_volcano(text=volcano_config.merge(DEFAULT, "", "1.15.1", "share").text)
    config_map = where.snapshot.fetch("/api/v1/namespaces/batch/configmaps/own")
    config_map["metadata"] = {"annotations": {"gpufleet/restart-due": "true"}}
    assert "restart its scheduler" in texts(plan(sharing("volcano"), where))


def test_a_scheduler_that_is_down_is_waited_for():
    where = converged(sharing("volcano"), with_volcano(text=volcano_config.merge(DEFAULT, "", "1.15.1", "share").text))
    assert "now batch/vc does not run" in texts(plan(sharing("volcano"), where))


def test_a_components_own_tolerations_get_ours_too_and_nodes_may_differ_in_taints():
    own = {"gpu_volcano_values": {"custom": {"scheduler_tolerations": [{"key": "mine"}]}}}
    hosts = [sharing("volcano", own), sharing("volcano", {**own, "gpu_node_taints": "a:NoSchedule"}, name="gpu2")]
    result = fleet.plan(hosts, list(LAYERS), fresh(node("gpu2", **UNLABELLED)))
    (chart,) = result["hosts"]["gpu1"]["device_plugin"]["charts"]
    keys = [each["key"] for each in chart["values"]["custom"]["scheduler_tolerations"]]
    assert (result["refusals"], keys[:2]) == ([], ["mine", "gpufleet/unproven"])


@pytest.mark.parametrize("custom", ["a", {"scheduler_config_override": {"tiers": []}}, {"default_tolerations": "a"}])
def test_values_in_another_form_are_refused(custom):
    assert_refused(plan(sharing("volcano", {"gpu_volcano_values": {"custom": custom}}), fresh()), "chart's form")
