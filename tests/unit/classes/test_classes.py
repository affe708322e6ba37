"""What each class advertises, deploys and refuses."""

import json
from dataclasses import replace

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils import classes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes import limits
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.verify import confirm
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run.host_planner import LAYERS

from tests.unit.clusters import assert_refused, daemon_set, deployed, node, plan, texts
from tests.unit.hosts import H100, V100, bare, card, changed, docker, other_card, working_driver
from tests.unit.sharing import IMAGES, OWN_VOLCANO, UNLABELLED, converged, fresh, sharing

V1 = {"system__cgroup_version": 1}
SHARED = "nvidia.com/gpu.shared"
HELM = {"gpu_device_plugin_method": "Helm"}


@pytest.mark.parametrize(
    ("node_class", "variables", "memory", "resources"),
    [
        ("mps", {}, [15360] * 2, {SHARED: 8}),
        ("Time-Slicing", {"gpu_replicas": "10"}, [15360], {SHARED: 10}),
        ("gpushare", {}, [7982], {"aliyun.com/gpu-mem": 7}),
        ("gpushare", {"gpu_gpushare_unit": "mib"}, [7982] * 2, {"aliyun.com/gpu-mem": 15964}),
        ("volcano", {**OWN_VOLCANO, "gpu_volcano_memory_factor": 10}, [7982] * 2, {"volcano.sh/gpu-memory": 1596}),
        (
            "gpu_manager",
            {"gpu_allow_drain": True},
            [16000] * 2,
            {"tencent.com/vcuda-core": 200, "tencent.com/vcuda-memory": 125},
        ),
    ],
)
def test_resources(node_class, variables, memory, resources):
    result = plan(sharing(node_class, variables, memory, **V1), fresh())
    assert (result["refusals"], result["verify"]["resources"]) == ([], resources)


@pytest.mark.parametrize("name", sorted(classes.ALL.keys() - {"dra", "hami", "mig"}))  # which have files of their own
def test_a_plugin_lands_only_on_its_class_and_has_no_second_runs_work(name):
    others = [other_card("1002", "amdgpu"), other_card("8086", "xe")]
    host = sharing(name, {"gpu_allow_drain": True}, other_cards=others, **V1)
    where = converged(host)
    plugins = [each for each in where.snapshot.daemon_sets if "gpufleet/plugin" in each["metadata"]["labels"]]
    assert {each["spec"]["template"]["spec"]["nodeSelector"][marks.CLASS_LABEL] for each in plugins} == {name}
    assert {each["spec"]["updateStrategy"]["type"] for each in plugins} == {"OnDelete"}
    again = plan(host, where)
    assert (
        [step for step in again["device_plugin"]["steps"] if step != "scheduler"] == again["node_class"]["steps"] == []
    )


def test_a_role_that_somebody_narrowed_is_mended():
    where = converged(sharing("gpushare"))
    fetch = where.snapshot.fetch
    narrowed = replace(
        where.snapshot, fetch=lambda path: {**fetch(path), "rules": []} if "/clusterroles/" in path else fetch(path)
    )
    result = plan(sharing("gpushare"), replace(where, snapshot=narrowed))
    assert result["device_plugin"]["steps"] == ["deploy"]
    assert "ClusterRole gpufleet-gpushare" in result["diff"]


def test_replicas_may_differ_between_nodes():
    hosts = [sharing("mps", {"gpu_replicas": count}, name=name) for name, count in (("gpu1", 2), ("gpu2", 8))]
    result = fleet.plan(hosts, list(LAYERS), fresh(node("gpu2", **UNLABELLED)))
    assert result["refusals"] == []
    for name, count in (("gpu1", 2), ("gpu2", 8)):
        __, config, *daemon_sets = result["hosts"][name]["device_plugin"]["objects"]
        assert json.loads(config["data"]["config.yaml"])["sharing"]["mps"]["resources"][0]["replicas"] == count
        selectors = [each["spec"]["template"]["spec"]["nodeSelector"] for each in daemon_sets]
        assert selectors == [result["hosts"][name]["node_class"]["labels"]] * 2


def test_other_replicas_need_a_drain_and_the_default_changes_none():
    where = converged(sharing("time_slicing", {"gpu_replicas": 8}))
    assert plan(sharing("time_slicing"), where)["steps"] == []
    assert_refused(plan(sharing("time_slicing", {"gpu_replicas": 2}), where), "gpufleet/variant=2", "gpu_allow_drain")
    service = plan(sharing("time_slicing", {"gpu_replicas": 2, "gpu_allow_drain": True}), where)["service"]
    assert service == {"taint": True, "drain": True, "park": True, "holders": [], "vacant": False}


def test_replacing_the_mps_daemon_needs_a_drain():
    host = sharing("mps", {"gpu_device_plugin_image": "example.com/plugin:2"})
    assert_refused(plan(host, converged(sharing("mps"))), "replace the pod", "gpu_allow_drain")


@pytest.mark.parametrize(
    ("node_class", "variable", "first", "other"),
    [("gpushare", "gpu_gpushare_unit", "MiB", "GiB"), ("volcano", "gpu_volcano_memory_factor", 10, 1)],
)
def test_a_unit_is_never_changed_under_running_pods(node_class, variable, first, other):
    where = converged(sharing(node_class, {**OWN_VOLCANO, variable: first}))
    assert "deploy" not in plan(sharing(node_class), where)["device_plugin"]["steps"]
    assert_refused(plan(sharing(node_class, {variable: other}), where), f"from {first} to {other}", "gpu_allow_drain")
    changing = sharing(node_class, {variable: other, "gpu_allow_drain": True})
    result = plan(changing, where)
    assert (result["refusals"], result["service"]["drain"], result["record"]["rescaled"]) == ([], True, True)
    assert "another amount of memory" in result["notes"][-1]
    where.snapshot.nodes["gpu2"] = node("gpu2", metadata__labels={marks.CLASS_LABEL: node_class})
    assert_refused(fleet.plan([changing], list(LAYERS), where), variable, "gpu2 is not in this run")
    hosts = [sharing(node_class, {variable: first}), sharing(node_class, {variable: other}, name="gpu2")]
    assert_refused(fleet.plan(hosts, list(LAYERS), fresh(node("gpu2", **UNLABELLED))), "gpu1 and gpu2 share")


@pytest.mark.parametrize(("cards", "most", "prefix"), [(1, 68941, 43), (8, 70048, 43), (1, 205019, 2), (8, 214152, 2)])
def test_the_limit_is_in_bytes(cards, most, prefix):
    assert limits.fits_kubelet(cards, most // cards, prefix)
    assert not limits.fits_kubelet(cards, most // cards + 1, prefix)


@pytest.mark.parametrize(
    ("node_class", "variables", "facts", "words"),
    [
        ("gpushare", {"gpu_gpushare_unit": "MiB"}, {"memory": [81920]}, ["4 MiB message", "gpu_gpushare_unit=GiB"]),
        ("volcano", {}, {"memory": [81920] * 8}, ["4 MiB message", "gpu_volcano_memory_factor to 4 or more"]),
        ("gpushare", {}, {"memory": [32768, 16384]}, ["counts every card as the first", "one size"]),
        ("volcano", {"gpu_runtime_default": False}, {}, ["no use for a RuntimeClass"]),
        (
            "volcano",
            {"gpu_volcano_memory_factor": 2},
            {},
            ["v1.0.0, ignores", "pull request 45", "gpu_volcano_plugin_image"],
        ),
        ("mps", {}, {"device": "1bb3"}, ["Volta or later", "Tesla P4 is Pascal", "time_slicing"]),
        ("mps", {}, working_driver("470.256.02"), ["CUDA 11.5", "470.256.02"]),
        ("mps", {"gpu_cuda_version": "11.4"}, {}, ["CUDA 11.5 or later"]),
        ("mps", {"gpu_replicas": 17}, {"device": V100}, ["at most 16"]),
        ("mps", {"gpu_replicas": 40}, {}, ["384 MiB", "CUDA context", "Lower it to 30"]),
        ("time_slicing", {"gpu_replicas": 1}, {}, ["between 2 and"]),
        ("gpu_manager", {}, {}, ["cgroup v1", "gpu_class=mps"]),
        ("gpu_manager", {}, {**V1, "runtime__containerd__version": "2.1.4"}, ["v1alpha2", "containerd 2.1.4"]),
        ("gpu_manager", {}, {**V1, **working_driver("535.216.01")}, ["fails from driver 530 on", "535.216.01"]),
        ("gpu_manager", {"gpu_cuda_version": "12.4"}, V1, ["up to CUDA 11.5.1"]),
        ("gpu_manager", {}, {**V1, "device": H100}, ["too old for the H100"]),
        ("gpu_manager", {"gpu_manager_plugin_image": ""}, V1, ["systemd cgroup driver", "gpu-manager at 8cd842e"]),
        ("exclusive", {"gpu_device_plugin_values": {"a": 1}}, {}, ["only for the chart"]),
        ("exclusive", {**HELM, "gpu_device_plugin_values": {"affinity": {}}}, {}, ["sets affinity"]),
    ],
)
def test_refusal(node_class, variables, facts, words):
    assert_refused(plan(sharing(node_class, variables, **facts), fresh()), *words)


def test_on_a_bare_host_the_model_tells_and_then_the_driver():
    variables = {"gpu_class": "volcano", **IMAGES}
    assert_refused(plan(bare("new", variables, cards=[card(H100)] * 8), fresh()), "4 MiB message")
    planned = plan(bare("new", variables, cards=[card("7fff")] * 8), fresh())
    assert (planned["refusals"], planned["verify"]["measured"]) == ([], False)
    assert confirm.resources(sharing("volcano", memory=[100] * 8)) == {"volcano.sh/gpu-memory": 800}
    with pytest.raises(FleetError, match="4 MiB message"):
        confirm.resources(sharing("volcano", memory=[81920] * 8))


def test_gpu_manager_suits_dockershim_with_upstreams_images_and_keeps_runc():
    host = bare("new", {"gpu_class": "gpu_manager"}, **docker(), **V1)
    result = plan(host, fresh(version="1.23.6"))
    assert (result["refusals"], result["container_runtime"]["wanted"]["nvidia_default"]) == ([], False)
    objects = str(result["device_plugin"]["objects"])
    assert "--container-runtime-endpoint=/var/run/dockershim.sock --cgroup-driver=cgroupfs" in objects
    assert "cluster-admin" not in objects


def test_a_foreign_plugins_owner_is_named():
    metadata = {"name": "old", "namespace": "gpu", "ownerReferences": [{"kind": "ClusterPolicy", "name": "default"}]}
    foreign = changed(daemon_set(), {"metadata": metadata, "spec__template__spec__nodeSelector": {"gpushare": "true"}})
    assert_refused(plan(sharing("gpushare"), fresh(daemon_sets=[foreign])), "gpu/old (ClusterPolicy default)")
    assert plan(sharing("mps"), fresh(daemon_sets=[foreign]))["refusals"] == []


def test_what_an_earlier_plugin_left_on_the_node_is_no_proof():
    where = converged(sharing("gpushare"))
    stale = changed(where.snapshot.nodes["gpu1"], {"status__allocatable": {"aliyun.com/gpu-mem": "0", SHARED: "15"}})
    result = plan(sharing("gpushare"), replace(where, snapshot=replace(where.snapshot, nodes={"gpu1": stale})))
    assert "now aliyun.com/gpu-mem is 0, not 15" in result["steps"][0]["text"]


def test_the_chart_gets_the_users_values_and_the_classs_placement():
    result = plan(sharing("mps", {**HELM, "gpu_device_plugin_values": {"priorityClassName": "mine"}}), fresh())
    (chart,) = result["device_plugin"]["charts"]
    kinds = [each["kind"] for each in result["device_plugin"]["objects"]]
    assert (kinds, chart["values"]["priorityClassName"]) == (["RuntimeClass"], "mine")
    assert chart["values"]["nodeSelector"].items() < result["node_class"]["labels"].items()
    assert result["node_class"]["labels"]["nvidia.com/mps.capable"] == "true"


def test_an_installed_chart_keeps_its_method_and_version():
    named = {**HELM, "gpu_device_plugin_chart_version": "0.19.1"}
    (chart,) = plan(sharing("exclusive", named), fresh())["device_plugin"]["charts"]
    labels = {
        "app.kubernetes.io/managed-by": "Helm",
        "helm.sh/chart": "nvidia-device-plugin-0.19.1",
        "gpufleet/plugin": "a",
    }
    annotations = chart["values"]["podAnnotations"]
    live = deployed(
        changed(daemon_set(), {"metadata__labels": labels, "spec__template__metadata__annotations": annotations})
    )
    live["spec"]["template"]["spec"]["containers"][0]["image"] = "nvcr.io/nvidia/k8s-device-plugin:v0.19.1"
    assert plan(sharing("exclusive"), fresh(daemon_sets=[live]))["device_plugin"]["steps"] == []
    back = sharing("exclusive", {"gpu_device_plugin_method": "manifest"})
    assert_refused(plan(back, fresh(daemon_sets=[live])), "helm uninstall gpufleet-exclusive")


def by_helm(host, image):
    where = converged(sharing(host.settings["gpu_class"]))
    (chart,) = plan(host, fresh())["device_plugin"]["charts"]
    for each in where.snapshot.daemon_sets:
        each["metadata"]["labels"] = {
            **each["metadata"]["labels"],
            "app.kubernetes.io/managed-by": "Helm",
            "helm.sh/chart": f"nvidia-device-plugin-{chart['version']}",
        }
        each["spec"]["template"]["metadata"]["annotations"] = chart["values"]["podAnnotations"]
        each["spec"]["template"]["spec"]["containers"][0]["image"] = image
    return where


@pytest.mark.parametrize("tag", ["v0.17.0", "v0.20.0"])
def test_the_deployed_image_and_method_outlive_their_variables_and_other_replicas(tag):
    image = f"mirror.example/plugin:{tag}"
    named, other = {"gpu_device_plugin_image": image}, {"gpu_replicas": 8, "gpu_allow_drain": True}
    assert image in texts(plan(sharing("mps", other), converged(sharing("mps", named))))
    where = by_helm(sharing("time_slicing", {**HELM, **named}), image)
    assert plan(sharing("time_slicing"), where)["device_plugin"]["steps"] == []
    (chart,) = plan(sharing("time_slicing", other), where)["device_plugin"]["charts"]
    values = chart["values"]["image"]
    assert f"{values['repository']}:{values.get('tag', 'v' + chart['version'])}" == image


def test_hosts_that_differ_in_values_are_refused_although_the_release_has_one_hosts():
    first = sharing("exclusive", {**HELM, "gpu_device_plugin_values": {"migStrategy": "none"}})
    where = by_helm(first, "nvcr.io/nvidia/k8s-device-plugin:v0.20.0")
    where.snapshot.nodes["gpu2"] = node("gpu2")
    result = fleet.plan([first, sharing("exclusive", HELM, name="gpu2")], list(LAYERS), where)
    assert_refused(result, "share the Helm release gpufleet-exclusive")


def test_the_unit_of_an_earlier_plugin_must_be_named():
    where = fresh(node("gpu2", **UNLABELLED, status__allocatable={"aliyun.com/gpu-mem": "15360"}))
    assert_refused(plan(sharing("gpushare"), where), "gpu2 has had aliyun.com/gpu-mem", "gpu_gpushare_unit")
    result = plan(sharing("gpushare", {"gpu_gpushare_unit": "MiB"}), where)
    assert (result["refusals"], result["verify"]["steps"]) == ([], ["prove"])


@pytest.mark.parametrize(
    ("image", "foreign"),
    [
        ("registry.k8s.io/nvidia-gpu-device-plugin@sha256:08", True),
        ("harbor.example/nvidia-device-plugin:v0.14", True),
        ("nvcr.io/nvidia/mellanox/sriov-network-device-plugin:v3", False),
        ("rocm/k8s-device-plugin", False),
    ],
)
def test_a_foreign_plugin_is_known_by_its_image(image, foreign):
    pod = {"containers": [{"image": image}], "volumes": [{"hostPath": {"path": "/var/lib/kubelet/device-plugins"}}]}
    theirs = {"metadata": {"name": "old", "namespace": "gpu"}, "spec": {"template": {"spec": pod}}}
    assert bool(plan(sharing("mps"), fresh(daemon_sets=[theirs]))["refusals"]) is foreign


def pod_specs(result):
    sets = [each for each in result["device_plugin"]["objects"] if each["kind"] == "DaemonSet"]
    return [each["spec"]["template"]["spec"] for each in sets]


def test_migs_plugin_and_exporter_are_privileged():
    variables = {"gpu_class": "mig", "gpu_mig_layout": "7x1g.5gb", "gpu_metrics": True}
    pods = pod_specs(plan(bare(variables=variables, cards=[card("20b0")]), fresh()))
    assert [pod["containers"][0]["securityContext"]["privileged"] for pod in pods] == [True, True]
    (chart,) = plan(bare(variables=variables | HELM, cards=[card("20b0")]), fresh())["device_plugin"]["charts"]
    assert chart["values"]["securityContext"] == {"privileged": True}


def test_vgpu_pods_get_no_infiniband_or_storage_devices():
    (pod,) = pod_specs(plan(sharing("volcano_vgpu"), fresh()))
    given = {each["name"]: each.get("value") for each in pod["containers"][0]["env"]}
    assert [given[f"{name}_ENABLED"] for name in ("MOFED", "GDS", "GDRCOPY")] == ["false"] * 3


@pytest.mark.parametrize(
    ("container", "in_the_way"),
    [
        ({"command": ["mps-control-daemon"]}, True),
        ({"command": ["bash", "-c"], "args": ["set -e\ngpu-kubelet-plugin -v 4"]}, True),
        ({"command": ["bash", "-c"], "args": ["compute-domain-kubelet-plugin"]}, False),
    ],
)
def test_anothers_mps_daemon_or_dra_driver_is_taken_over_with_a_drain(container, in_the_way):
    spec = {"template": {"spec": {"containers": [{"image": "theirs", **container}]}}}
    where = fresh(daemon_sets=[{"metadata": {"namespace": "nvidia", "name": "theirs"}, "spec": spec}])
    assert ("nvidia/theirs" in str(plan(sharing("exclusive"), where)["refusals"])) is in_the_way
    assert plan(sharing("exclusive", {"gpu_takeover": True}), where)["service"]["drain"] is in_the_way


def test_the_mps_plugin_starts_after_its_daemon():
    (waiting,) = pod_specs(plan(sharing("mps"), fresh()))[0]["initContainers"]
    assert "/mps/.ready" in waiting["command"][-1]
    assert [mount["mountPath"] for mount in waiting["volumeMounts"]] == ["/mps"]
