"""What upgrade_cluster.yml plans and refuses."""

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common.draft import LAYERS
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import local_edits, progress
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.preflight import availability
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.scheduler_policy.patch import MANIFEST
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.plan import FleetPlan
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import fleet, rollback

from tests.unit.action.task import Task
from tests.unit.cluster.fake_api import NODE
from tests.unit.clusters import assert_refused, cluster, daemon_set, node
from tests.unit.hosts import ADDRESS, WORKING_TOOLKIT, changed, docker, installed, serving, typed
from tests.unit.layers.scheduler_policy.test_planner import CONFIG, STOCK

OLD, NEW = "1.33.5", "1.34.3"
PLANES = ("cp1", "cp2", "cp3")
PACKAGES = {**WORKING_TOOLKIT["packages"], **installed(kubeadm=OLD, kubelet=OLD)}


def worker(name="gpu1", to=NEW, at=OLD, variables=None, config="", **facts):
    usual = {"packages": PACKAGES}
    usual["upgrade"] = {"containerd_path": "/usr/bin/containerd", "lacks_patches": False, "pause_flag_in": []}
    usual["kubelet__versions"] = {"kubeadm": at, "kubelet": at}
    host = serving(name, {"gpu_kubeadm_version": to, **(variables or {})}, **{**usual, **facts})
    host.secrets["kubelet_config"] = {"text": config}
    return host


def plane(name="cp1", pods=OLD, down=(), **facts):
    versions = {**dict.fromkeys(progress.COMPONENTS, pods), "etcd": "3.5.26"}
    found = {"versions": versions, "edits": {}, "error": "", "etcd_flags": ["--name"]}
    members = [{"name": each, "healthy": each not in down} for each in PLANES]
    usual = {
        "control_plane": True,
        "scheduler_files": {MANIFEST: STOCK},
        "static_pods": {**found, "etcd_folders": ["/var/lib/etcd", "/etc/kubernetes/pki/etcd", "/var/lib/etcd"]},
        "etcd": {"members": members, "error": ""},
    }
    return worker(name, **{**usual, **facts})


def node_of(host, gpus=False, **changes):
    info = {"kubeletVersion": "v" + host.facts["kubelet"]["versions"]["kubelet"]}
    labels = dict(node()["metadata"]["labels"] if gpus or not host.control_plane else {})
    labels |= {marks.CONTROL_PLANE_LABELS[0]: ""} if host.control_plane else {}
    return changed(node(host.name, status__nodeInfo=info, metadata__labels=labels), changes)


def drained(item):
    annotations = {**item["metadata"]["annotations"], **marks.out_patch(item, {})["metadata"]["annotations"]}
    return changed(item, {"metadata__annotations": annotations, "spec": {"unschedulable": True}})


def run(hosts, *nodes, version=OLD, stored=None, proxy=None, **changes):
    """`nodes` take the place of those hosts' usual ones."""
    container = {"image": f"registry.k8s.io/kube-proxy:v{proxy or version}"}
    kube_proxy = changed(
        daemon_set(), {"metadata__name": "kube-proxy", "spec__template__spec__containers": [container]}
    )
    usual = {"version": version, "daemon_sets": [daemon_set(), kube_proxy], "proxy_server": "192.0.2.1"}
    usual["cluster_config"] = {"kubernetesVersion": f"v{stored or version}"}
    where = cluster(*map(node_of, hosts), *nodes, **{**usual, **changes})
    return typed(fleet.plan(hosts, list(LAYERS), where, job_name="upgrade_cluster"), FleetPlan)


def steps(result):
    assert not result["refusals"] and not any(plan["refusals"] for plan in result["hosts"].values()), result
    return {name: plan["kubeadm"]["steps"] for name, plan in result["hosts"].items() if plan["kubeadm"]["steps"]}


def verbs(result):
    return {name: result["hosts"][name]["kubeadm"].get("upgrade", [0, 0, None])[2] for name in result["control_planes"]}


def test_the_static_pods_go_first_then_the_control_planes_kubelets_then_a_gpu_node_alone():
    wide = {"variables": {"gpu_max_unavailable": 2}}
    hosts = [*(worker(name, **wide) for name in ("web", "gpu1", "gpu2")), *(plane(name, **wide) for name in PLANES)]
    result = run(hosts, node_of(hosts[0], metadata__labels={}))
    kubelet = ["packages", "upgrade_kubelet"]
    assert steps(result) == {
        "cp1": ["snapshot", "upgrade_control_plane", *kubelet],
        **{name: ["upgrade_control_plane", *kubelet] for name in PLANES[1:]},
        **{name: ["upgrade_node", *kubelet] for name in ("web", "gpu1", "gpu2")},
    }
    assert verbs(result) == {"cp1": "apply", "cp2": "node", "cp3": "node"}
    assert (result["serving"], result["batches"]) == ([*PLANES, "gpu1", "gpu2", "web"], [1, 1, 1, 1, 2])
    assert all(plan["service"]["drain"] and plan["verify"]["steps"] == ["prove"] for plan in result["hosts"].values())
    assert result["hosts"]["gpu1"]["kubeadm"]["images"] == [f"registry.k8s.io/kube-proxy:v{NEW}"]


@pytest.mark.parametrize(
    ("pods", "stored", "proxy", "expected"),
    [
        ((OLD, NEW, OLD), OLD, OLD, {"cp2": "apply", "cp1": "node", "cp3": "node"}),
        ((NEW, OLD, OLD), NEW, OLD, {"cp2": "node", "cp3": "node"}),
        ((NEW, NEW, NEW), NEW, OLD, {"cp1": "apply"}),
        ((NEW, NEW, NEW), OLD, OLD, {"cp1": "apply"}),
    ],
)
def test_a_run_goes_on_where_kubeadm_stopped_and_keeps_the_first_snapshot(pods, stored, proxy, expected):
    result = run(list(map(plane, PLANES, pods)), stored=stored, proxy=proxy)
    assert verbs(result) == expected and "snapshot" not in str(steps(result))


def test_a_finished_upgrade_has_no_step_but_a_kubelet_that_was_not_restarted_has():
    hosts = [plane(pods=NEW, at=NEW), worker(at=NEW)]
    assert not any(plan["steps"] for plan in run(hosts, version=NEW)["hosts"].values())
    assert list(steps(run(hosts, node_of(worker()), version=NEW))) == ["gpu1"]


def test_control_planes_with_cards_are_drained_first_and_give_their_place_back_but_for_the_last():
    hosts = [plane(name) for name in PLANES]
    result = run(hosts, *(node_of(host, gpus=True) for host in hosts))
    assert [("drain_first" in each, "reopen" in each) for each in steps(result).values()] == [
        (True, True),
        (True, True),
        (True, False),
    ]
    assert result["serving"] == ["cp3", "cp1", "cp2"]


@pytest.mark.parametrize("pods", [OLD, NEW])
def test_one_that_a_killed_run_left_drained_goes_before_the_others(pods):
    hosts = [plane("cp1"), plane("cp2", pods), plane("cp3", NEW)]
    result = run(hosts, node_of(hosts[0], gpus=True), drained(node_of(hosts[1], gpus=True)), stored=NEW)
    assert (result["control_planes"], "reopen" in steps(result)["cp2"]) == (["cp2", "cp1"], True)


def test_workers_may_follow_later_once_the_mirror_pods_show_the_release():
    def mirrors(version):
        return lambda path: {"spec": {"containers": [{"image": f"r:5000/kube:v{version}"}]}} if "-cp1" in path else None

    assert_refused(run([worker()], node_of(plane()), fetch=mirrors(OLD)), "does not reach cp1")
    assert list(steps(run([worker()], node_of(plane()), fetch=mirrors(NEW), version=NEW))) == ["gpu1"]


@pytest.mark.parametrize(
    ("hosts", "nodes", "words"),
    [
        ([plane(to=None)], [], "No release is named"),
        ([plane(), worker(to="1.34.4")], [], "differ in gpu_kubeadm_version"),
        ([plane(to="1.33.4")], [], "can't go back"),
        ([plane(to="1.35.0")], [], "newest 1.34 first"),
        ([plane(kubelet__kubespray=True)], [], "managed by kubespray"),
        ([worker()], [], "no control plane that kubeadm"),
        ([plane()], [node_of(worker("old", at="1.30.9"))], "from 1.31 on, and old"),
        ([plane()], [node_of(plane(), status__conditions=[])], "cp1 is not Ready"),
        ([plane(down=["cp3"])], [], "etcd is healthy: cp3"),
    ],
)
def test_the_whole_run_is_refused(hosts, nodes, words):
    assert_refused(result := run(hosts, *nodes), words)
    assert list(result["hosts"]) == [host.name for host in hosts]


def test_one_sound_reading_of_etcd_is_enough():
    assert steps(run([plane("cp1"), plane("cp2", down=["cp1"])]))


EDITED = {"static_pods__edits": {"/m/kube-apiserver.yaml": ["--feature-gates"]}}


@pytest.mark.parametrize(
    ("facts", "words"),
    [
        (EDITED, "would undo: --feature-gates"),
        ({"static_pods__etcd_flags": ["--name", "--quota-backend-bytes"]}, "would undo: --quota-backend-bytes"),
        ({"static_pods__etcd_folders": ["/var/lib/etcd", "/var/lib/restored"]}, "does not keep its data in"),
        ({"static_pods__etcd_flags": ["--listen-metrics-urls=http://0.0.0.0:2381"]}, "undo: --listen-metrics-urls."),
        ({"upgrade__lacks_patches": True}, "has no folder"),
        ({"static_pods__error": "no config"}, "diff fails here: no config"),
        ({"static_pods__versions__etcd": "3.5.16"}, "brings etcd 3.6"),
        ({"packages": WORKING_TOOLKIT["packages"]}, "did not come from a package"),
        ({"at": "1.34.4"}, "never moved back"),
    ],
)
def test_a_control_plane_is_refused(facts, words):
    assert_refused(run([plane(**facts)])["hosts"]["cp1"], words)


@pytest.mark.parametrize(
    "facts", [{"variables": {"gpu_kubeadm_patches": "/etc/patches"}}, {"kubelet__versions__kubeadm": NEW}]
)
def test_an_edit_is_only_a_warning_where_the_comparison_is_unsure(facts):
    result = run([plane(**EDITED, **facts)])
    assert steps(result) and "would undo" in str(result["hosts"]["cp1"]["notes"])


def test_a_scheduler_config_that_the_release_does_not_read_is_refused():
    manifest = STOCK.replace(OLD, "1.28.1").replace("scheduler.conf]", f"scheduler.conf, --config={CONFIG}]")
    config = "apiVersion: kubescheduler.config.k8s.io/v1beta3\nkind: KubeSchedulerConfiguration\n"
    host = plane(pods="1.28.1", at="1.28.1", to="1.29.2", scheduler_files={MANIFEST: manifest, CONFIG: config})
    assert_refused(run([host], version="1.28.1")["hosts"]["cp1"], "1.29.2 does not read the apiVersion")


def later(to, at, **facts):
    shared = facts.pop("kubelet_config", {})
    hosts = [plane(pods=to, at=to, to=to), worker(to=to, at=at, **facts)]
    return run(hosts, version=to, kubelet_config=shared)["hosts"]["gpu1"]


def test_cgroup_v1_is_refused_from_1_35_unless_kubelet_is_told_to_go_on():
    assert_refused(later("1.35.8", NEW, system__cgroup_version=1), "does not start on cgroup v1")
    assert later("1.35.8", NEW, system__cgroup_version=1, kubelet_config={"failCgroupV1": False})["refusals"] == []
    assert later("1.35.8", NEW, system__cgroup_version=1, config="failCgroupV1: false")["refusals"] == []


def test_containerd_is_replaced_only_where_the_release_or_the_operator_asks():
    assert later("1.37.4", "1.36.8")["container_runtime"]["steps"] == []
    for result in (later("1.38.0", "1.37.4"), later(NEW, NEW, variables={"gpu_upgrade_containerd": "true"})):
        work = result["container_runtime"]["packages"]
        assert (list(work["install"]), result["service"]["drain"]) == (["containerd.io=2.*"], True)
    offers = {"failed": False, "complaint": "", "versions": {"containerd.io": ["2.3.0"]}, "dependents": []}
    [refusal] = availability.package_refusals([work], {**offers, "displaced": ["containerd", "podman", "runc"]})
    assert "would remove podman." in refusal


@pytest.mark.parametrize(
    ("facts", "words"),
    [
        ({"upgrade__containerd_path": "/usr/local/bin/containerd"}, "not from a package"),
        (docker(), "Docker depends on it"),
    ],
)
def test_a_containerd_that_we_cannot_replace_is_refused(facts, words):
    assert_refused(later("1.38.0", "1.37.4", **facts), words)


def test_a_class_that_needs_containerd_1_is_refused():
    host = worker(variables={"gpu_upgrade_containerd": True}, system__cgroup_version=1)
    result = run([plane(), host], node_of(host, metadata__labels={marks.CLASS_LABEL: "gpu_manager"}))
    assert_refused(result["hosts"]["gpu1"], "needs the CRI API v1alpha2")


def test_a_worker_with_a_sick_card_is_left_alone():
    result = run([plane(), worker(**{f"health__cards__{ADDRESS}__remap_failed": True})])
    assert (list(steps(result)), result["sick"]) == (["cp1"], ["gpu1"])


def test_a_rollback_gives_kubelet_its_old_version_if_it_had_got_the_new():
    failed = later(NEW, OLD)
    back = rollback.plan(worker(at=NEW), node_of(worker()), failed)["kubeadm"]
    assert (back["steps"], back["version"]) == (["packages", "upgrade_kubelet"], OLD)
    assert "/v1.33/" in back["packages"]["repositories"][0]["text"]
    assert rollback.plan(worker(), node_of(worker()), failed)["kubeadm"]["steps"] == []


def test_only_a_hosts_own_kubelet_settings_are_kept():
    shared = {"maxPods": 110, "evictionHard": {"a": "1%"}, "logging": {"verbosity": 0}, "onlyShared": 1}
    own = {"maxPods": 110, "evictionHard": {"a": "1%", "b": "2%"}, "logging": {"verbosity": 0, "flushFrequency": "0s"}}
    own |= {"kind": "KubeletConfiguration", "containerRuntimeEndpoint": "unix:///a"}
    kept = {"reservedSystemCPUs": "0", "resolvConf": "", "failSwapOn": False}
    own |= kept
    text = "\ufeff# Ours\r\n" + yaml.safe_dump(own).replace("\n", "\r\n")
    assert local_edits.of_kubelet({"text": text}, shared) == {"evictionHard": {"b": "2%"}, **kept}


def test_kubeadm_is_given_them_and_no_plan_has_their_values(api):
    config = "staticPodURLHeader: {Authorization: [secret]}"
    planned, task = later(NEW, OLD, config=config), Task(worker(config=config), api=api)
    assert "staticPodURLHeader" in str(planned["notes"]) and "secret" not in str(planned)
    task.succeeds("upgrade_node", plan=planned["kubeadm"])
    [(__, given)] = task.calls
    assert (given["command"], yaml.safe_load(given["kubelet"])) == (
        ["kubeadm", "upgrade", "node"],
        yaml.safe_load(config),
    )


def test_the_snapshots_path_is_shown(capsys):
    task = Task(plane(), answers={"upgrade": {"changed": True, "path": "/b/etcd.db"}})
    assert task.succeeds("save_snapshot", version=OLD)["changed"] and "/b/etcd.db" in capsys.readouterr().out


def test_a_restarted_kubelet_must_report_its_version(api):
    api.store(NODE, node_of(worker()))
    Task(worker(), api=api).fails("restart_kubelet", f"still reports kubelet {OLD}", node="gpu1", version=NEW)
    api.meanwhile = lambda: api.store(NODE, node_of(worker(at=NEW)))
    assert Task(worker(), api=api).succeeds("restart_kubelet", node="gpu1", version=NEW)["changed"]


def test_an_image_that_cannot_be_pulled_stops_the_run(api):
    waiting = {"state": {"waiting": {"reason": "ErrImagePull", "message": "not found"}}}
    api.pod_statuses = [{"phase": "Failed"}, {"phase": "Pending", "containerStatuses": [waiting]}]
    Task(worker(), api=api).fails(
        "try_images", "gpu1 can't pull r/b:v1: ErrI", node="gpu1", images=["r/a:v1", "r/b:v1"]
    )
    assert api.names("pods") == ["plugin-gpu1"]


def test_a_control_plane_whose_static_pods_are_new_still_gets_kubelets_config():
    result = run([plane(pods=NEW, variables={"gpu_kubeadm_ignore_preflight_errors": ["Swap"]})], version=NEW)
    assert result["hosts"]["cp1"]["kubeadm"]["upgrade"] == ["kubeadm", "upgrade", "node", "phase", "kubelet-config"]


def test_a_control_plane_that_must_be_drained_finds_no_room_beside_a_worker_that_is_out():
    nodes = node_of(plane(), gpus=True), drained(node_of(worker()))
    assert_refused(run([plane(), worker()], *nodes), "no room beside gpu1")


def test_what_the_release_itself_stumbles_over_is_refused():
    assert_refused(later("1.35.8", NEW, upgrade__pause_flag_in=["/etc/default/kubelet"]), "out of /etc/default/kubelet")
    assert_refused(run([plane(pods="1.28.1", at="1.28.1", to="1.28.6")], version="1.28.1"), "Take 1.28.7 or later")
