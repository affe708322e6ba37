"""Which runtime a host gets, and what changing it disturbs."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime import planner as runtime
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime.wanted import Wanted

from tests.unit.clusters import assert_refused, cluster, host_plan, node, plan, texts
from tests.unit.hosts import CGROUPFS, CONVERGED_CONFIG, bare, docker, running, serving, standalone

CONTAINERD = running("containerd", "1.7.24", {"default": "runc", "systemd_cgroup": {"runc": True}})
DOCKERS_CONTAINERD = {**running("containerd", "1.7.24", None), "config": 'disabled_plugins = ["cri"]\n'}
CRIO = running("cri-o", "1.33.5", {"default": "crun", "names": ["crun", "runc"], "cgroup_driver": "systemd"})
CRI_DOCKERD = {**docker(), "runtime__sockets": ["cri-dockerd"]}
PROXY = {"gpu_http_proxy": "http://proxy.example:3128", "gpu_no_proxy": ".example"}


@pytest.mark.parametrize(
    ("facts", "name"), [({}, "containerd"), ({**docker(), **DOCKERS_CONTAINERD}, "docker"), (CRIO, "cri-o")]
)
def test_without_kubernetes_the_runtime_is_the_one_that_is_there(facts, name):
    result = host_plan(standalone(**facts))
    assert (result["refusals"], result["container_runtime"]["name"], result["container_proof"]) == ([], name, True)


@pytest.mark.parametrize(
    ("facts", "version", "socket", "flags"),
    [
        ({**docker(), **DOCKERS_CONTAINERD}, "1.33.5", "unix:///run/containerd/containerd.sock", {}),
        ({**docker(), **DOCKERS_CONTAINERD}, "1.23.6", "/var/run/dockershim.sock", {"cgroup-driver": "cgroupfs"}),
        (
            {**CRI_DOCKERD, **DOCKERS_CONTAINERD},
            "1.33.5",
            "unix:///run/cri-dockerd.sock",
            {"cgroup-driver": "cgroupfs"},
        ),
        (CRIO, "1.33.5", "unix:///run/crio/crio.sock", {}),
    ],
)
def test_kubelet_gets_the_socket_and_cgroup_driver_of_the_runtime_that_is_configured(facts, version, socket, flags):
    result = plan(bare(**facts), cluster(version=version))
    assert (result["refusals"], result["kubeadm"]["cri_socket"], result["kubeadm"]["kubelet_flags"]) == (
        [],
        socket,
        flags,
    )


@pytest.mark.parametrize(
    ("host", "words"),
    [
        (bare(**CONTAINERD, **CRI_DOCKERD), ["containerd, docker", "gpu_runtime=containerd"]),
        (bare(variables={"gpu_runtime": "docker"}, **docker()), ["only through cri-dockerd"]),
        (bare(variables={"gpu_runtime": "cri-o"}), ["only ever adopted"]),
        (bare(runtime__sockets=["k3s"]), ["runs k3s", "kubeadm host"]),
        (serving(kubelet__flags={"container-runtime-endpoint": "unix:///run/a.sock"}), ["a.sock", "gpu_runtime=none"]),
        (serving(variables={"gpu_runtime": "docker"}), ["kubelet uses containerd", "never switched"]),
        (serving(runtime__containerd__unit="masked"), ["masked", "Unmask"]),
        (serving(runtime__containerd__version="1.4.13"), ["1.4.13", "Upgrade containerd"]),
    ],
)
def test_refusal(host, words):
    assert_refused(plan(host), *words)


def test_second_socket_is_settled_by_a_variable_or_by_kubelet():
    named = bare(variables={"gpu_runtime": "containerd"}, **CONTAINERD, **CRI_DOCKERD)
    assert plan(named)["refusals"] == plan(serving(**CRI_DOCKERD))["refusals"] == []


@pytest.mark.parametrize(("version", "validated"), [("20.10.24", False), ("26.1.5", True)])
def test_docker_is_reloaded_so_that_its_containers_need_no_consent(version, validated):
    host = standalone(daemon_json='{"data-root": "/srv/docker"}', **docker(version, containers=3))
    result = host_plan(host)
    assert result["refusals"] == []
    wanted = Wanted(**result["container_runtime"]["wanted"])
    merged = runtime.merge(host, "docker", wanted)
    service = runtime.daemon(host, "docker", wanted, merged)
    assert '"data-root": "/srv/docker"' in merged.text
    assert (service["verb"], bool(service["validate"]), service["expected"]["default"]) == (
        "reload",
        validated,
        "nvidia",
    )


def test_a_right_file_that_the_daemon_has_not_loaded_is_work():
    result = plan(serving(runtime__containerd__loaded__systemd_cgroup={"runc": True}))
    assert "restart containerd, because it has not loaded the runtime nvidia" in texts(result)


@pytest.mark.parametrize(("builder", "planner", "enabled"), [(bare, plan, True), (standalone, host_plan, False)])
def test_cri_is_enabled_only_for_a_kubelet(builder, planner, enabled):
    result = planner(builder(variables={"gpu_runtime": "containerd"}, **DOCKERS_CONTAINERD))
    assert ("disabled_plugins" in str(result["diff"])) is enabled


def test_joined_node_keeps_its_cgroup_driver():
    assert plan(serving(kubelet__config={"cgroupDriver": "cgroupfs"}, **CGROUPFS))["steps"] == []


def test_a_runtime_class_takes_the_place_of_the_default():
    result = plan(serving(variables={"gpu_runtime_default": "false"}))
    runtime_class, plugin = result["device_plugin"]["objects"]
    assert (runtime_class["kind"], runtime_class["handler"]) == ("RuntimeClass", "nvidia")
    assert plugin["spec"]["template"]["spec"]["runtimeClassName"] == result["verify"]["runtime_class"] == "nvidia"
    assert_refused(result, "merge into /etc/containerd/config.toml", "gpu_allow_drain")
    assert result["diff"][0].endswith('default_runtime_name = "runc"')


def test_another_default_is_replaced_only_on_request():
    kata = {"daemon_json": '{"default-runtime": "kata", "runtimes": {"kata": {"path": "k"}}}', **docker(default="kata")}
    assert_refused(host_plan(standalone(**kata)), "kata", "gpu_runtime_replace_default=true")
    assert host_plan(standalone({"gpu_runtime_replace_default": True}, **kata))["refusals"] == []


def test_kubesprays_own_variables_are_printed_when_it_has_undone_our_work():
    undone = CONVERGED_CONFIG.replace('default_runtime_name = "nvidia"', "")
    result = plan(serving(config=undone, kubelet__kubespray=True))
    assert "default_runtime_name" in result["diff"][0]
    assert "containerd_additional_runtimes" in result["notes"][0]
    assert "containerd_default_runtime: nvidia" in result["notes"][0]


def test_a_wrapper_of_the_users_is_kept_and_must_exist():
    program = "/opt/bin/nvidia-wrapper"
    result = plan(serving(config=CONVERGED_CONFIG.replace("/usr/bin/nvidia-container-runtime", program)))
    assert [need["name"] for need in result["needs_programs"]] == [program]
    assert "It was kept" in result["notes"][0]


def test_the_proxy_spares_the_clusters_subnets_and_host_yml_keeps_them():
    where = cluster(node(), cluster_config={"networking": {"serviceSubnet": "10.96.0.0/12"}})
    files = plan(serving(variables=PROXY), where)["container_runtime"]["files"]
    assert 'Environment="NO_PROXY=localhost,127.0.0.1,.example,10.96.0.0/12"' in next(iter(files.values()))
    converged = serving(variables=PROXY, own_files=files, runtime__containerd__proxied=True)
    assert (
        plan(converged, where)["container_runtime"]["steps"] == host_plan(converged)["container_runtime"]["steps"] == []
    )


def test_a_proxy_of_the_users_is_kept_and_restarting_docker_for_ours_needs_consent():
    assert plan(serving(variables=PROXY, runtime__containerd__proxied=True))["steps"] == []
    assert_refused(host_plan(standalone(PROXY, **docker(containers=1))), "give docker the proxy", "gpu_allow_drain")


@pytest.mark.parametrize(("tied", "refused"), [([], False), (["docker.service"], True)])
def test_restarting_containerd_needs_consent_where_docker_and_its_containers_go_with_it(tied, refused):
    facts = {**docker(containers=2), **DOCKERS_CONTAINERD, "runtime__containerd__takes_along": tied}
    assert ("restart containerd and so Docker" in str(plan(bare(**facts))["refusals"])) is refused
