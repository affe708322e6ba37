"""What no single host can see, what the probes found, and whether a change had its effect."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cuda_check.challenge import Challenge
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common import packages
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.preflight import availability
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.verify import confirm
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run.host_planner import HOST_LAYERS, LAYERS

from tests.unit.clusters import assert_refused, cluster, daemon_set, node, plan
from tests.unit.hosts import DRIVER, bare, installed, serving, standalone, working_driver

EVICTING = {"gpu_node_taints": "a=b:NoExecute", "gpu_allow_drain": True}


def plan_fleet(hosts, *nodes):
    return fleet.plan(hosts, list(LAYERS), cluster(*nodes))


def test_new_hosts_go_together_and_serving_ones_take_turns_unproven_first():
    hosts = [serving("idle"), bare("new")]
    hosts += [serving(name, {**EVICTING, "gpu_max_unavailable": n}) for name, n in (("a", 3), ("b", 2))]
    result = plan_fleet(hosts, node("idle"), node("a"), node("b", spec__taints=[marks.UNPROVEN]))
    assert [result[key] for key in ("new", "serving", "max_unavailable", "refusals")] == [["new"], ["b", "a"], 2, []]


def test_what_disturbs_nothing_takes_no_turns():
    uncounted = {marks.MANAGED: node()["metadata"]["annotations"][marks.MANAGED]}
    hosts = [
        *(serving(name) for name in "ab"),
        *(serving(name, {"gpu_node_labels": "a=b", "gpu_node_taints": "a=b:NoSchedule"}) for name in "cd"),
        *(serving(name, EVICTING) for name in "ef"),
    ]
    result = plan_fleet(hosts, *(node(name, metadata__annotations=uncounted) for name in "ab"), *map(node, "cdef"))
    assert [result[key] for key in ("relabelled", "serving", "batches")] == [["c", "d"], list("efab"), [1, 1, 2]]


def test_a_node_that_does_not_serve_is_not_just_relabelled():
    result = plan_fleet([serving(name, {"gpu_node_labels": "a=b"}) for name in "ab"], node("a"), node("b", gpus=0))
    assert (result["relabelled"], result["serving"]) == (["a"], ["b"])


def test_a_label_that_ends_a_daemon_sets_pod_takes_turns():
    term = {"matchExpressions": [{"key": "storage", "operator": "NotIn", "values": ["none"]}]}
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    pod = {"affinity": affinity, "containers": [{"image": "csi"}]}
    storage = {"metadata": {"name": "csi", "namespace": "storage"}, "spec": {"template": {"spec": pod}}}
    hosts = [serving(name, {"gpu_node_labels": {"storage": "fast" if name == "c" else "none"}}) for name in "abc"]
    result = fleet.plan(hosts, list(LAYERS), cluster(*map(node, "abc"), daemon_sets=[daemon_set(), storage]))
    assert [result[key] for key in ("relabelled", "serving", "batches")] == [["c"], ["a", "b"], [1]]


def test_without_a_cluster_a_new_toolkit_reaches_one_host_at_a_time():
    result = fleet.plan([serving(name, {"gpu_toolkit_version": "1.20.2"}) for name in "ab"], list(HOST_LAYERS), None)
    assert (result["serving"], result["batches"]) == (["a", "b"], [1])


def test_two_hosts_with_one_name():
    assert_refused(
        plan_fleet([bare("a", system__hostname="GPU"), bare("b", system__hostname="gpu")]), "a and b", "node gpu"
    )


def test_hosts_that_disagree_on_their_plugin():
    hosts = [bare("a"), bare("b", {"gpu_device_plugin_image": "example.com/plugin:1"})]
    assert_refused(plan_fleet(hosts), "a and b share", "gpu_device_plugin_image")


def test_one_host_reads_an_installer_for_its_digest():
    plans = plan_fleet([bare(name, {"gpu_driver_version": DRIVER}) for name in "abc"])["hosts"].values()
    assert [sum(need["digest"] for need in each["needs_files"]) for each in plans] == [1, 0, 0]


def offering(works, but):
    wanted = [name.partition("=") for work in works for name in [*work["install"], *work["optional"]]]
    versions = {name: [version.replace("*", "1.1")] for name, __, version in wanted if but not in name}
    nothing = {key: [] for key in ("brings_kernel", "dependents", "displaced")}
    return {"failed": False, "complaint": "", "versions": versions, "fetchable": {}, **nothing}


def test_nothing_but_the_plans_own_packages_is_removed():
    works = plan(bare(packages=installed(nvidia_docker2="2.13.0-1")))["needs_packages"]
    found = {**offering(works, but="nothing"), "dependents": ["site-tools"]}
    assert_refused({"refusals": availability.package_refusals(works, found)}, "nvidia-docker2", "site-tools")
    found = {**offering(works, but="nothing"), "displaced": ["containerd.io", "libnvidia-compute-535"]}
    assert_refused({"refusals": availability.package_refusals(works, found)}, "would remove containerd.io.")


def test_missing_headers_are_refused():
    needs = plan(bare())["needs_packages"]
    (refusal,) = availability.package_refusals(needs, offering(needs, but="headers"))
    assert "offer linux-headers-6.1.0-28-amd64." in refusal
    assert "never upgraded" in refusal


def test_the_headers_meta_package_is_taken_if_it_is_there_and_brings_no_kernel():
    needs = plan(bare())["needs_packages"]
    apt = offering(needs, but="dkms")
    assert availability.optional_packages(needs, apt) == ["linux-headers-amd64"]
    assert availability.optional_packages(needs, {**apt, "brings_kernel": ["linux-headers-amd64"]}) == []
    assert availability.optional_packages(needs, offering(needs, but="headers")) == []
    assert "DKMS can't rebuild" in availability.omissions(needs, [])[0]
    assert availability.omissions(needs, ["linux-headers-amd64"]) == []


def test_a_version_that_the_repository_lacks_is_refused():
    apt = offering(plan(bare())["needs_packages"], but="nothing")
    needs = plan(bare(variables={"gpu_toolkit_version": "1.99.0"}), cluster(version="1.33.50"))["needs_packages"]
    result = {"refusals": availability.package_refusals(needs, apt)}
    assert_refused(result, "nvidia-container-toolkit 1.99.0-1", "gpu_toolkit_version")
    assert_refused(result, "kubeadm 1.33.50, kubelet 1.33.50", "gpu_kubeadm_mirror")


def test_a_plan_holds_no_registry_password():
    options = {"registry": {"configs": {"r.example": {"auth": {"password": "hunter2"}}}}}
    assert "hunter2" not in str(plan_fleet([bare(variables={"gpu_containerd_cri_options": options})]))


def test_a_cluster_with_a_balancer_on_each_node_is_adopted_but_not_joined():
    assert_refused(plan(bare(), cluster(proxy_server="127.0.0.1")), "kubespray", "scale.yml")
    assert plan(serving(), cluster(node(), proxy_server="127.0.0.1"))["refusals"] == []


def test_an_idle_gpu_container_makes_packages_need_consent():
    host = bare(**working_driver(), driver__in_containers=True)
    assert_refused(plan(host), "install container toolkit", "gpu_allow_drain")


def test_broken_apt_is_one_refusal():
    (refusal,) = availability.package_refusals(
        plan(bare())["needs_packages"], {"failed": True, "complaint": "Signed-By"}
    )
    assert "Signed-By" in refusal


@pytest.mark.parametrize(
    ("found", "words"),
    [({"error": "404"}, ["404", "gpu_driver_url"]), ({"sha256": "bad"}, ["bad", "good", "gpu_driver_checksum"])],
)
def test_file_refusal_shows_no_password(found, words):
    need = {
        "url": "https://me:hunter2@a.example/a.run?key=hunter2",
        "variable": "gpu_driver_url",
        "sha256": "good",
        "digest": True,
        "checksum_variable": "gpu_driver_checksum",
    }
    refusals = availability.file_refusals(need, found)
    assert_refused({"refusals": refusals}, "https://a.example/a.run", *words)
    assert "hunter2" not in refusals[0]
    assert availability.file_refusals(need, {"sha256": "good"}) == []


def test_a_container_must_see_every_card():
    printed = {"toolkit": "cli-version: 1.20.0\nlib-version: 1.20.0\n", "output": "GPU 0: T4 (UUID: GPU-1)\n"}
    printed, task = {**printed, "idle": [], "computed": ""}, Challenge()
    evidence = confirm.container_evidence(standalone(), "docker", printed, task)
    assert evidence.startswith("toolkit 1.20.0 answers, and a container under docker saw 1 card(s); every card is in")
    with pytest.raises(FleetError, match=r"Of 1 card.*saw 0. No devices"):
        confirm.container_evidence(standalone(), "docker", {**printed, "output": "No devices"}, task)
    with pytest.raises(FleetError, match="GPU-1, in a container, gave no result"):
        confirm.container_evidence(standalone(), "docker", {**printed, "idle": ["GPU-1"]}, task)


def test_host_yml_passes_over_hosts_without_a_card_but_not_all_of_them():
    hosts = [standalone(name="web", cards=[]), standalone(name="gpu")]
    assert list(fleet.plan(hosts, list(HOST_LAYERS), None)["hosts"]) == ["gpu"]
    assert_refused(fleet.plan(hosts[:1], list(HOST_LAYERS), None), "No host of this run has an NVIDIA card")


def test_isolation_changes_a_whole_class_or_none_of_it():
    hosts = [serving(name, {"gpu_toolkit_isolation": False, "gpu_allow_drain": True}) for name in "ab"]
    assert_refused(plan_fleet(hosts[:1], node("a"), node("b")), "b is not in this run")
    assert plan_fleet(hosts, node("a"), node("b"))["refusals"] == []


def test_old_packages_that_are_installed_but_no_longer_on_offer_are_no_way_back():
    variables = {"gpu_driver_version": "580.178.04", "gpu_driver_method": "nvidia"}
    host = serving(variables=variables, driver__runfile=False, packages=installed(nvidia_open=f"{DRIVER}-1"))
    works = plan(host)["needs_packages"]
    found = {**offering(works, but="nothing")}
    found["versions"]["nvidia-open"] = ["580.178.04-1", f"{DRIVER}-1"]
    assert_refused({"refusals": availability.package_refusals(works, found)}, DRIVER, "gpu_driver_rollback=false")
    assert availability.package_refusals(works, {**found, "fetchable": found["versions"]}) == []
    assert DRIVER not in str(packages.query(works, {})["install"])
