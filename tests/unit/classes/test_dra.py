"""The class dra: its chart, what it needs of a node, and cards that are held by claims."""

from dataclasses import replace

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils import classes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import class_removal, plugins, proof, reading
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cuda_check import challenge
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import devices, manifests, marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status import allocations, render

from tests.unit.cluster.fake_api import NODE, workload
from tests.unit.cluster.test_proof import SEED, SUCCEEDED, printed, subject
from tests.unit.clusters import assert_refused, deployed, node, plan, plugin_pod, texts
from tests.unit.hosts import CONVERGED_CONFIG, bare, changed, running, working_driver
from tests.unit.run.test_jobs import run
from tests.unit.sharing import fresh, sharing

DRA, DRIVER, PLUGIN = classes.ALL["dra"], "gpu.nvidia.com", "gpufleet-dra-kubelet-plugin"
CRI = '[plugins."io.containerd.grpc.v1.cri"]\n'
LOADED = {"default": "nvidia", "systemd_cgroup": {"runc": True, "nvidia": True}}


def host(variables=None, driver="580.178.04", containerd="2.1.4", **facts):
    return sharing("dra", variables, **{**working_driver(driver), **running("containerd", containerd, LOADED), **facts})


def new_cluster(**changes):
    return fresh(**{"version": "1.34.3", **changes})


def resource_slice(*cards, name="gpu1", generation=1, driver=DRIVER, kind="gpu"):
    """Each card is its minor number, and they come in the order of their addresses."""
    listed = [
        {
            "name": f"gpu-{minor}",
            "attributes": {"type": {"string": kind}, "resource.kubernetes.io/pciBusID": {"string": f"0000:{place}b"}},
        }
        for place, minor in enumerate(cards)
    ]
    spec = {
        "driver": driver,
        "nodeName": name,
        "pool": {"name": name, "generation": generation},
        "devices": listed[::-1],
    }
    return manifests.resource(devices.API, "ResourceSlice", f"{name}-{driver}-{kind}-{generation}", None, spec=spec)


def claim(name, *cards, driver=DRIVER, **result):
    requests = [{"name": "gpu", "exactly": {"deviceClassName": driver, "count": 3}}]
    results = [{"driver": driver, "device": f"gpu-{minor}", **result} for minor in cards]
    status = {"allocation": {"devices": {"results": results}}} if cards else {}
    return manifests.resource(
        devices.API, "ResourceClaim", name, "ml", spec={"devices": {"requests": requests}}, status=status
    )


def claiming(name, claimed):
    return changed(workload(name), {"spec__resourceClaims": [{"name": "gpu", "resourceClaimName": claimed}]})


def having(api, kind, name):
    item = manifests.resource(api, kind, name, None)
    return {"objects": {manifests.path_of(item): item}}


def store(api, *items):
    for each in items:
        api.store(manifests.path_of(each), each)


def serving_cluster(*pods, claims=(), **variables):
    """As the real chart leaves it: only the DaemonSet's pods have our label."""
    result = plan(host(variables), new_cluster())
    (chart,), (template,) = result["device_plugin"]["charts"], result["device_plugin"]["objects"][1:]
    own, image = chart["values"]["kubeletPlugin"], f"{chart['values']['image']['repository']}:v{chart['version']}"
    pod = {
        "nodeSelector": own["nodeSelector"],
        "containers": [{"image": image, "args": ["gpu-kubelet-plugin -v 4"]}],
        "volumes": [manifests.host_path("plugins", own["kubeletPluginsDirectoryPath"])],
    }
    daemon_set = manifests.daemon_set(PLUGIN, "kube-system", chart["values"]["selectorLabelsOverride"], pod)
    daemon_set = changed(
        deployed(daemon_set),
        {
            "metadata__labels": {"helm.sh/chart": f"gpufleet-dra-{chart['version']}"},
            "metadata__annotations__meta.helm.sh/release-name": "gpufleet-dra",
            "spec__template__metadata__annotations": own["podAnnotations"],
        },
    )
    marked = marks.class_patch(node(), DRA.labels, [])["metadata"]["annotations"]
    ours = node(metadata__labels=DRA.labels, status__allocatable={})
    ours["metadata"]["annotations"] |= marked
    objects = {manifests.path_of(each): each for each in (template, *claims)}
    where = new_cluster(
        objects={**objects, devices.slices_path("gpu1"): {"items": [resource_slice(0)]}},
        daemon_sets=[daemon_set],
        plugin_pods={"gpu1": [changed(plugin_pod(owner=PLUGIN), {"spec__containers": pod["containers"]})]},
        listing=lambda path: pods if path.endswith("/pods") else [],
    )
    return replace(where, snapshot=replace(where.snapshot, nodes={"gpu1": ours}))


def test_its_chart_is_kept_to_its_own_nodes_and_a_second_run_has_no_work():
    result = plan(host({"gpu_image_registry": "mirror.example"}), new_cluster())
    (chart,) = result["device_plugin"]["charts"]
    own = chart["values"]["kubeletPlugin"]
    assert (own["nodeSelector"], own["affinity"], result["refusals"]) == ({"gpufleet/class": "dra"}, None, [])
    assert chart["values"]["image"] == {"repository": "mirror.example/dra-driver-nvidia/dra-driver-nvidia-gpu"}
    again = plan(host(), serving_cluster())
    assert (again["steps"], again["refusals"]) == ([], [])


def test_the_default_version_never_replaces_one_that_is_installed_and_another_needs_no_drain():
    where = serving_cluster(gpu_dra_version="0.5.1")
    assert plan(host(), where)["steps"] == []
    result = plan(host({"gpu_dra_version": "0.5.2"}), where)
    assert "tag" not in result["device_plugin"]["charts"][0]["values"]["image"]
    assert (result["device_plugin"]["steps"], result["service"]["drain"]) == (["deploy", "replace"], False)


@pytest.mark.parametrize(
    ("facts", "cluster", "words"),
    [
        ({}, {"version": "1.34.1"}, "Kubernetes 1.34.2 or later, not 1.34.1"),
        ({"driver": "550.163.01"}, {}, "driver 565 or later"),
        ({"containerd": "1.7.12"}, {}, "containerd 1.7.16 or later, not 1.7.12"),
        ({"variables": {"gpu_dra_version": "0.3.0"}}, {}, "chart 0.4.0"),
        ({"variables": {"gpu_dra_values": {"webhook": {"enabled": True}}}}, {}, "sets webhook"),
        ({"variables": {"gpu_containerd_cri_options": {"enable_cdi": False}}}, {}, "turns CDI off"),
        ({"config": f'{CONVERGED_CONFIG}{CRI}cdi_spec_dirs = ["/etc/cdi"]\n'}, {}, "lacks /var/run/cdi"),
        ({}, having(devices.API, "DeviceClass", DRIVER), "already has the DeviceClass"),
        ({}, having("rbac.authorization.k8s.io/v1", "ClusterRole", "compute-domain-daemon-role"), "already has"),
    ],
)
def test_what_it_cannot_work_with_is_refused(facts, cluster, words):
    assert_refused(plan(host(**facts), new_cluster(**cluster)), words)


def test_a_bare_host_is_judged_by_the_containerd_that_it_would_get():
    assert plan(bare("new", {"gpu_class": "dra"}), new_cluster())["refusals"] == []
    old = bare("new", {"gpu_class": "dra", "gpu_containerd_source": "distribution"})
    assert_refused(plan(old, new_cluster()), "containerd 1.7", "gpu_containerd_source=docker")


@pytest.mark.parametrize(
    ("version", "line", "changes"),
    [
        ("1.7.24", "", True),
        ("1.7.24", "enable_cdi = true", False),
        ("2.1.4", "", False),
        ("2.1.4", "enable_cdi = false", True),
    ],
)
def test_cdi_is_turned_on_only_where_it_is_off(version, line, changes):
    result = plan(host(containerd=version, config=f"{CONVERGED_CONFIG}{CRI}{line}\n"), serving_cluster())
    assert (any("enable_cdi" in each for each in result["diff"]), result["service"]["drain"]) == (changes, False)


def test_a_driver_upgrade_keeps_to_what_the_class_needs():
    older = host({"gpu_driver_version": "550.163.01"})
    assert_refused(run("upgrade_driver", [older], serving_cluster())["hosts"]["gpu1"], "driver 565")


def test_a_kubelet_folder_of_its_own_cannot_be_given_to_one_node_of_the_class():
    moved = plan(host(kubelet__flags={"root-dir": "/data/kubelet/"}), serving_cluster())["device_plugin"]
    assert moved["charts"][0]["values"]["kubeletPlugin"]["kubeletPluginsDirectoryPath"] == "/data/kubelet/plugins"
    assert moved["class_wide"]
    leaving = host({"gpu_class": "exclusive"}, kubelet__flags={"root-dir": "/data/kubelet/"})
    assert "/data/kubelet/plugins/gpu.nvidia.com" in plan(leaving, serving_cluster())["job"]["leftovers"]["paths"]


def test_only_its_own_whole_cards_of_the_newest_generation_count(api):
    store(
        api, resource_slice(0, 1, 2), resource_slice(0, 1, generation=2), resource_slice(7, generation=2, kind="vfio")
    )
    store(api, resource_slice(0, name="gpu2"), resource_slice(0, driver="dra.net"))
    assert DRA.serving.offered(node(), api.get) == {DRIVER: 2}


def test_a_pod_holds_what_its_claims_have_or_ask_for_of_this_driver(api):
    store(
        api, claim("two", 0, 1), claim("waits"), claim("nic", 0, driver="dra.net"), claim("watch", 0, adminAccess=True)
    )
    held = {name: classes.held(claiming("job", name), api.get) for name in ("two", "waits", "nic", "watch", "gone")}
    assert held == {"two": {DRIVER: 2}, "waits": {DRIVER: 3}, "nic": {}, "watch": {}, "gone": {}}
    for key, value in (
        ("resourceClaimStatuses", [{"resourceClaimName": "two"}]),
        ("extendedResourceClaimStatus", {"resourceClaimName": "two"}),
    ):
        assert classes.held(changed(workload(), {f"status__{key}": value}), api.get) == {DRIVER: 2}


def test_status_names_each_cards_claim_and_counts_a_shared_one_once(api):
    store(api, resource_slice(1, 0), claim("shared", 0))
    free, used = allocations.of(node(), [claiming("a", "shared"), claiming("b", "shared")], api.get)
    assert [(each["card"], each["allocated"], each["total"]) for each in (free, used)] == [(0, 0, 1), (1, 1, 1)]
    assert render.holders(used) == "ml/a (claim shared), ml/b (claim shared)"


def test_the_proof_claims_a_card_if_one_is_free_however_many_pods_share_the_other(api, monkeypatch):
    monkeypatch.setattr(challenge.secrets, "randbits", lambda bits: SEED)
    store(api, resource_slice(0, 1), claim("shared", 0), claim("own", 1))
    for name in "ab":
        api.add_pod(claiming(name, "shared"))
    api.pod_statuses, api.log, of = [SUCCEEDED], printed(), subject("dra", {DRIVER: 2})
    assert "computed the right answer" in proof.prove(api, of, 60)
    assert api.created[-1]["spec"]["resourceClaims"] == [{"name": "gpu", "resourceClaimTemplateName": "gpufleet-proof"}]
    api.add_pod(claiming("c", "own"))
    assert "every GPU is in use" in proof.prove(api, of, 60)


def test_a_daemon_sets_pod_with_a_claim_stops_before_the_plugin():
    owner = [{"kind": "DaemonSet", "name": "agent", "controller": True}]
    agent = changed(claiming("agent", "own"), {"metadata__ownerReferences": owner})
    leaving = host({"gpu_class": "exclusive", "gpu_allow_drain": True})
    result = plan(leaving, serving_cluster(agent, claims=[claim("own", 0)]))
    assert "from dra to exclusive" in texts(result)
    assert (result["service"]["holders"], result["refusals"]) == (["agent"], [])


def test_leaving_deletes_the_nodes_own_slices_and_removal_the_rest(api):
    others = [resource_slice(0, name="gpu2"), resource_slice(0, driver="dra.net")]
    store(api, resource_slice(0), *others, *serving_cluster().snapshot.daemon_sets)
    plugins.withdraw(api, "gpu1", DRA.serving)
    assert api.names("resourceslices") == sorted(each["metadata"]["name"] for each in others)
    api.store(DRA.leftovers.objects[0], {})
    uninstalled = []
    class_removal.remove(api, DRA, uninstalled.append)
    assert (uninstalled, api.names("resourceclaimtemplates"), NODE in api.objects) == (["gpufleet-dra"], [], True)


@pytest.mark.parametrize("served", [True, False])
def test_a_snapshot_lists_slices_and_claims_once_however_many_ask(api, monkeypatch, served):
    store(api, resource_slice(0), resource_slice(0, 1, name="gpu2"), claim("own", 0))
    api.failures = {} if served else {("GET", kind): iter([404]) for kind in ("resourceslices", "resourceclaims")}
    fetch, asked, items = reading.snapshot(api).fetch, [], api.items
    monkeypatch.setattr(api, "items", lambda path: asked.append(path) or items(path))
    offered = [DRA.serving.offered(node(name), fetch).get(DRIVER, 0) for name in ("gpu1", "gpu2", "gpu3")]
    held = [classes.asks_for_a_card(claiming("job", name), fetch) for name in ("own", "gone")]
    assert (offered, held) == (([1, 2, 0], [True, False]) if served else ([0, 0, 0], [False, False]))
    assert asked == [devices.SLICES, devices.CLAIMS]
