"""Creating a cluster, joining one, and refusing to."""

from dataclasses import replace

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import new_cluster
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tests.unit.clusters import assert_refused, cluster, founding, node, plan
from tests.unit.hosts import bare, certificate, changed, serving
from tests.unit.sharing import UNLABELLED, converged, sharing

OURS, FOREIGN = certificate("kubernetes"), certificate("another")
TWO_NICS = [{"interface": "eth0", "address": "192.0.2.10"}, {"interface": "eth1", "address": "198.51.100.10"}]


def test_node_name_is_the_lower_cased_hostname_or_kubelets_own():
    assert plan(bare(system__hostname="GPU-01.example.test"))["node"] == "gpu-01.example.test"
    assert plan(serving(system__hostname="renamed"))["node"] == "gpu1"


def test_joining_node_takes_the_clusters_version():
    layer = plan(bare(variables={"gpu_kubeadm_version": "1.34.3"}))["kubeadm"]
    assert "kubeadm=1.33.5-*" in layer["packages"]["install"]
    assert "/v1.33/deb/" in layer["packages"]["repositories"][0]["text"]


@pytest.mark.parametrize(("mirror", "repositories"), [(None, 0), ("https://mirror.example", 1)])
def test_before_1_24_packages_come_from_the_hosts_own_sources_or_a_mirror(mirror, repositories):
    work = plan(bare(variables={"gpu_kubeadm_mirror": mirror}), cluster(version="1.23.17"))["kubeadm"]["packages"]
    assert len(work["repositories"]) == repositories
    assert ("no packages before 1.24" in work["install"]["kubeadm=1.23.17-*"]) is not bool(mirror)


def test_installed_binaries_of_the_clusters_version_are_used():
    host = bare(kubelet__versions={"kubeadm": "1.20.3", "kubelet": "1.20.3"})
    assert "packages" not in plan(host, cluster(version="1.20.3"))["kubeadm"]["steps"]


@pytest.mark.parametrize(("word", "changes"), [("permissive", True), ("Keep", False)])
def test_enforcing_selinux_needs_the_users_word(word, changes):
    assert_refused(plan(bare(system__selinux_enforcing=True)), "gpu_kubeadm_selinux=permissive")
    result = plan(bare(variables={"gpu_kubeadm_selinux": word}, system__selinux_enforcing=True))
    assert (result["refusals"], "selinux" in result["kubeadm"]["steps"]) == ([], changes)


def test_firewalld_is_opened_in_the_nodes_zone_now_and_for_good_without_a_reload():
    zones = {"default": "public", "interfaces": {"eth0": "internal"}}
    commands = [
        " ".join(command) for command in founding(bare(control_plane=True, firewall=zones))["kubeadm"]["firewall"]
    ]
    assert all(f"--add-port={port}" in commands[0] for port in ("6443/tcp", "10250/tcp", "8472/udp"))
    assert commands[1].startswith("firewall-cmd --permanent --zone=internal ")
    assert "firewall-cmd --zone=trusted --add-source=10.244.0.0/16" in commands
    assert "reload" not in str(commands)
    assert "firewall" not in plan(bare(variables={"gpu_kubeadm_firewalld": "no"}, firewall=zones))["kubeadm"]


def test_named_version_upgrades_no_cluster():
    result = plan(serving(variables={"gpu_kubeadm_version": "1.34.3"}, control_plane=True))
    assert result["steps"] == []
    assert "is not upgraded" in result["notes"][0]


@pytest.mark.parametrize(
    ("facts", "swap"),
    [
        ({"swap__active": ["/dev/zram0"]}, {"active": True, "fstab": False, "disable": []}),
        ({"swap__fstab": ["/swapfile"]}, {"active": False, "fstab": True, "disable": []}),
        ({"swap__units": {"a.swap": "enabled"}}, {"active": False, "fstab": False, "disable": ["a.swap"]}),
        ({"swap__units": {"a.swap": "generated"}}, {"active": False, "fstab": False, "disable": []}),
        ({"swap__units": {"a.swap": "generated", "swap.target": "masked"}}, None),
        ({"swap__active": ["/swapfile"], "kubelet__config": {"failSwapOn": "false"}}, None),
        ({"swap__active": ["/swapfile"], "kubelet__flags": {"fail-swap-on": "false"}}, None),
    ],
)
def test_swap(facts, swap):
    assert plan(serving(**facts))["kubeadm"].get("swap") == swap


@pytest.mark.parametrize(("config", "turned_off"), [({}, True), ({"failSwapOn": False}, False)])
def test_new_node_keeps_swap_only_where_the_cluster_allows_it(config, turned_off):
    result = plan(bare(swap__active=["/swapfile"]), cluster(kubelet_config=config))
    assert ("swap" in result["kubeadm"]["steps"]) is turned_off


@pytest.mark.parametrize("host", [bare(), serving(kubelet__joined=False)], ids=["reinstalled", "only reset"])
def test_reset_host_takes_over_its_old_node_and_is_proven(host):
    result = plan(host, cluster(node(ready=False)))
    assert (result["refusals"], result["kubeadm"]["steps"][-1]) == ([], "join")
    assert result["service"] == {"taint": True, "drain": False, "park": False, "holders": [], "vacant": False}


def test_host_whose_node_was_deleted_registers_again():
    result = plan(serving(), cluster())
    assert (result["refusals"], result["kubeadm"]["steps"], result["verify"]["steps"]) == ([], ["restart"], ["prove"])


def test_cut_join_passes_over_its_own_leftovers_only():
    layer = plan(bare(kubelet__ca=OURS))["kubeadm"]
    assert layer["steps"][-1] == "join"
    assert "FileAvailable--etc-kubernetes-pki-ca.crt" in layer["ignore"]
    assert "all" not in layer["ignore"]
    assert plan(bare())["kubeadm"]["ignore"] == []


@pytest.mark.parametrize(
    ("host", "where", "words"),
    [
        (
            serving(kubelet__ca=FOREIGN, kubelet__server="https://b:6443"),
            None,
            ["another cluster at https://b:6443", "never"],
        ),
        (bare(kubelet__ca=FOREIGN), None, ["another cluster", "kubeadm reset"]),
        (bare(), cluster(node()), ["Ready node named gpu1", "rename"]),
        (bare(control_plane=True), None, ["no controlPlaneEndpoint", "kube_control_plane"]),
        (bare(), cluster(endpoint=None), ["cluster-info", "adopted"]),
        (bare(system__cgroup_version=1), cluster(version="1.35.0"), ["cgroup v1", "cgroup v2"]),
        (
            bare(variables={"gpu_kubeadm_node_address": "203.0.113.0/24"}),
            None,
            ["0 of them", "gpu_kubeadm_node_address"],
        ),
    ],
)
def test_refusal(host, where, words):
    assert_refused(plan(host, where), *words)


def test_damaged_certificate_is_one_hosts_refusal():
    damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
    assert_refused(plan(serving(kubelet__certificate=damaged), cluster()), "damaged", "kubelet.conf")


@pytest.mark.parametrize(
    ("planner", "wanted", "flags", "address"),
    [
        (plan, None, {}, None),
        (plan, "198.51.100.0/24", {}, "198.51.100.10"),
        (plan, "198.51.100.10", {}, "198.51.100.10"),
        (plan, None, {"node-ip": "198.51.100.10"}, "198.51.100.10"),
        (founding, None, {}, "192.0.2.10"),
    ],
)
def test_address_among_several(planner, wanted, flags, address):
    host = bare(variables={"gpu_kubeadm_node_address": wanted}, network__addresses=TWO_NICS, kubelet__flags=flags)
    assert planner(host)["kubeadm"]["address"] == address


@pytest.mark.parametrize(
    ("node_class", "worker", "taints"),
    [
        ("exclusive", False, [marks.UNPROVEN["key"]]),
        ("", True, []),
        ("", False, ["node-role.kubernetes.io/control-plane"]),
    ],
)
def test_founder(node_class, worker, taints):
    result = founding(bare(variables={"gpu_class": node_class}, control_plane=True, worker=worker))
    assert (result["refusals"], result["kubeadm"]["steps"][-2:]) == ([], ["init", "network"])
    assert [taint["key"] for taint in result["kubeadm"]["taints"]] == taints


@pytest.mark.parametrize("network", ["flannel", "none"])
def test_founder_inside_the_service_subnet_is_refused(network):
    host = bare(
        variables={"gpu_kubeadm_pod_network": network},
        network__addresses=[{"interface": "eth0", "address": "10.100.0.5"}],
    )
    assert_refused(founding(host), "10.100.0.5", "gpu_kubeadm_service_subnet")


def test_cut_init_is_finished():
    result = founding(serving(control_plane=True, kubelet__record={"format": 1, "initialised": False}))
    assert result["refusals"] == []
    assert "finish creating a Kubernetes 1.33.5 cluster" in [step["text"] for step in result["steps"]]


@pytest.mark.parametrize(("record", "steps"), [(None, []), ({"format": 1, "initialised": True}, ["network"])])
def test_only_our_own_cluster_gets_a_pod_network(record, steps):
    host = serving(control_plane=True, kubelet__record=record, runtime__cni_configured=False)
    where = cluster(node(), cluster_config={"networking": {"podSubnet": "10.244.0.0/16"}})
    assert plan(host, where)["kubeadm"]["steps"] == steps


@pytest.mark.parametrize(
    ("control_planes", "in_run", "others", "unseen", "message"),
    [
        ([], ["cp1"], [], {}, r"no host in kube_control_plane.*\nSet gpu_kubeconfig"),
        (["cp1"], ["cp1"], [], {"gpu2": "timed out"}, r"gpu2 could not be read \(timed out\).*\nSet gpu_kubeconfig"),
        (["cp1"], ["cp1"], [serving()], {}, r"gpu1 already belongs.*\nSet gpu_kubeconfig"),
        (["cp1"], ["gpu1"], [bare()], {}, r"not in this run.*\nAdd cp1 to --limit"),
    ],
)
def test_cluster_is_created_only_where_there_is_surely_none(control_planes, in_run, others, unseen, message):
    with pytest.raises(FleetError, match=message):
        new_cluster.target(control_planes, in_run, {host.name: host for host in [bare("cp1"), *others]}, unseen)


def with_endpoint(*nodes, key_source="cp1"):
    return replace(cluster(*nodes, cluster_config={"controlPlaneEndpoint": "lb.example:6443"}), key_source=key_source)


def test_a_further_control_plane_joins_with_the_keys_of_another():
    host = bare("cp2", {"gpu_class": ""}, control_plane=True, worker=False)
    layer = plan(host, with_endpoint())["kubeadm"]
    assert (layer["steps"][-1], layer["key_source"]) == ("join_control_plane", "cp1")
    assert layer["taints"] == [{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}]
    assert_refused(plan(host, with_endpoint(key_source=None)), "needs the cluster's keys")


def test_a_new_cluster_with_several_control_planes_needs_an_endpoint():
    hosts = {name: bare(name, control_plane=True) for name in ("cp1", "cp2")}
    assert_refused(
        plan(hosts["cp2"], new_cluster.target(list(hosts), list(hosts), hosts, {})),
        "gpu_kubeadm_control_plane_endpoint",
    )


@pytest.mark.parametrize(("joining", "steps"), [(True, ["join_control_plane"]), (False, [])])
def test_only_our_own_cut_control_plane_join_is_finished(joining, steps):
    host = serving(control_plane=True, kubelet__joining_control_plane=joining)
    assert plan(host, with_endpoint(node()))["kubeadm"]["steps"] == steps


def test_a_blank_machine_needs_no_consent_to_take_over_a_node_of_another_class_with_more_cards():
    old = changed(
        converged(sharing("gpushare", memory=(15360,) * 8)).snapshot.nodes["gpu1"], {"status__conditions": []}
    )
    result = plan(bare(variables={"gpu_node_taints": "a:NoExecute"}), cluster(old))
    assert (result["refusals"], result["job"]["steps"], result["service"]["drain"]) == ([], [], False)
    assert result["kubeadm"]["steps"][-2:] == ["clear_node", "join"]
    assert "The old Node had 8 card(s), and this machine has 1." in result["notes"]
    assert plan(bare(), cluster(node(ready=False)))["node_class"]["steps"] == ["label"]


@pytest.mark.parametrize(("worker", "ours", "lifted"), [(True, True, True), (False, True, False), (True, False, False)])
def test_a_control_plane_of_ours_loses_its_taint_when_it_becomes_a_worker(worker, ours, lifted):
    place = {"control_plane": True, "worker": worker, "kubelet__record": {"initialised": True} if ours else None}
    tainted = node(**UNLABELLED, spec={"taints": [{"key": marks.CONTROL_PLANE_LABELS[0], "effect": "NoSchedule"}]})
    result = plan(serving(variables={"gpu_class": ""}, **place), cluster(tainted))
    assert result["kubeadm"]["steps"] == ["untaint"] * lifted
