"""Nodes that we did not build, read by the fact readers: what status says of them, and what a run would do."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import TIMED_OUT, Result
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_toolkit import planner as toolkit
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status import record
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report.status.cluster import Cluster

from tests.unit import clusters
from tests.unit import hosts as host_builders
from tests.unit.clusters import GPU, assert_refused, host_plan, texts
from tests.unit.hosts import CONVERGED_CONFIG, T4
from tests.unit.server import NVIDIA_RUNTIME, Server

OPERATORS = "/usr/local/nvidia/toolkit/nvidia-container-runtime"
CONTAINER = "/run/nvidia/driver"
NEWER = "6.1.0-31-amd64"
PLUGIN = host_builders.changed(
    clusters.plugin_pod(),
    {
        "metadata__labels": {},
        "spec__containers": [{"image": "nvcr.io/nvidia/k8s-device-plugin:v0.18.0"}],
        "spec__volumes": [{"hostPath": {"path": "/var/lib/kubelet/device-plugins"}}],
    },
)


@pytest.fixture
def server(tmp_path):
    return Server(tmp_path).pci(T4, driver="nvidia")


def working(server):
    return server.with_driver().with_toolkit().with_containerd()


def judged(server, cards=1, **variables):
    """Return the node's status, and what site.yml would do to it."""
    node = clusters.node(gpus=cards, metadata__labels={}, metadata__annotations={}, status__capacity={GPU: str(cards)})
    host, where = server.observe(**variables), clusters.cluster(node, daemon_sets=[], plugin_pods={})
    plan = clusters.plan(host, where)
    return record.build("gpu1", host, plan, Cluster(where.snapshot, [PLUGIN]), None), plan


def assert_ok(server, cards=1):
    status, plan = judged(server, cards)
    assert (status["state"], status["fault"], plan["steps"], plan["refusals"]) == ("ok", None, [], [])


def fault(server, **variables):
    found = judged(server, **variables)[0]["fault"]
    return f"{found['layer']}: {found['evidence']}. {found['fix']}"


def test_gpu_operator_with_its_driver_container_and_its_runtime_as_the_default(server):
    assert_ok(server.with_driver(root=CONTAINER).with_containerd(nvidia=OPERATORS).with_kubelet())


def test_gpu_operator_on_the_hosts_driver_with_cdi_and_no_runtime_of_its_own(server):
    server.with_driver().with_containerd(default="runc").with_kubelet()
    assert "runtime: containerd has no nvidia runtime" in fault(server)
    assert_ok(server.write({"/var/run/cdi/plugin.json": '{"kind": "k8s.device-plugin.nvidia.com/gpu"}'}))


def test_a_driver_container_that_has_lost_its_card_is_broken_and_none_is_installed_over_it(server):
    server.with_driver(root=CONTAINER).with_containerd(nvidia=OPERATORS).with_kubelet()
    plan = host_plan(server.observe(gpu_driver_version="580.178.04"))
    assert_refused(plan, "GPU Operator's container")
    server.commands[f"chroot {CONTAINER} nvidia-smi --query"] = Result(6, "No devices were found", "")
    assert "nvml: nvidia-smi does not work: No devices were found" in fault(server)


@pytest.mark.parametrize("name", ["nvidia-container-runtime", "runc"])
def test_a_runtime_is_known_by_what_it_runs(server, name):
    assert_ok(working(server).with_containerd(default=name, **{name: NVIDIA_RUNTIME}).with_kubelet())


def test_a_runtime_that_only_has_the_name_is_none(server):
    assert "has no nvidia runtime" in fault(working(server).with_containerd(nvidia="/usr/bin/runc").with_kubelet())


@pytest.mark.parametrize("program", ["/usr/local/bin/wrapper.sh", ""])
def test_one_that_has_the_name_may_run_a_wrapper_or_not_say_what_it_runs(server, program):
    assert_ok(working(server).with_containerd(nvidia=program).with_kubelet())


@pytest.mark.parametrize(("uid", "program"), [(1000, "/home/user/kubelet"), (0, "/usr/bin/sudo")])
def test_a_users_process_that_is_called_kubelet_is_neither_believed_nor_run(server, uid, program):
    working(server).with_kubelet("/home/user/kubelet --kubeconfig=/home/user/conf", None, "/home/user/conf", False)
    server.write({"/proc/77/status": "Uid:" + f"\t{uid}" * 4}).disk.path("/proc/77/exe").unlink()
    server.disk.path("/proc/77/exe").symlink_to(program)
    host = server.observe()
    assert (host.joined, host.facts["kubelet"]["versions"]["kubelet"]) == (False, "")


def test_kubeasz_is_adopted_with_its_programs_off_the_path(server):
    kubeconfig = "/etc/kubernetes/kubelet.kubeconfig"
    command = f"/opt/kube/bin/kubelet --config /var/lib/kubelet/config.yaml --kubeconfig {kubeconfig}"
    working(server).with_kubelet(command, kubeconfig=kubeconfig).write({"/run/containerd/containerd.sock": ""})
    server.commands["/opt/kube/bin/containerd --version"] = server.commands.pop("containerd --version")
    server.units["containerd"] = {"ExecStart": "{ path=/opt/kube/bin/containerd ; argv[]=/opt/kube/bin/containerd ; }"}
    assert_ok(server)
    assert host_plan(server.observe())["container_runtime"]["steps"] == []


def test_a_kubelet_that_names_no_ca_is_known_by_its_nodes_address(server):
    working(server).with_kubelet(files={"/etc/kubernetes/kubelet.conf": "server: https://192.0.2.1"})
    assert_ok(server)
    server.commands["ip -o address"] = "2: eth0    inet 198.51.100.7/24\n"
    assert_refused(judged(server)[1], "belongs to another cluster")


@pytest.mark.parametrize(("name", "title"), [("rke2", "RKE2"), ("k3s", "k3s")])
def test_ranchers_nodes_are_read_and_not_managed(server, name, title):
    server.with_driver().with_toolkit().write({"/run/k3s/containerd/containerd.sock": ""})
    server.with_kubelet(kubeconfig=f"/var/lib/rancher/{name}/agent/kubelet.kubeconfig", unit=False)
    if name == "k3s":
        server.write({"/proc/77/comm": "k3s-agent\n"})
    assert_ok(server)
    assert_refused(judged(server, gpu_class="exclusive")[1], f"This host runs {title},")
    assert_refused(judged(server, gpu_class="exclusive", gpu_runtime="none")[1], f"This host runs {title},")


def test_a_kubelet_in_a_container_of_its_own_does_not_make_the_host_a_node(server):
    working(server).with_kubelet(kubeconfig="/etc/kind/kubelet.conf", unit=False)
    server.disk.path("/proc/1/ns/pid").symlink_to("pid:[1]")
    server.disk.path("/proc/77/ns/pid").symlink_to("pid:[2]")
    assert not server.observe().joined


@pytest.mark.parametrize(
    ("flags", "files", "driver"),
    [
        ("--config=/k.json", {"/k.json": '{"kind": "KubeletConfiguration", "cgroupDriver": "cgroupfs"}'}, "cgroupfs"),
        ("--config=/k.json", {"/k.json": '\ufeff{\r\n    "cgroupDriver": "systemd"\r\n}'}, "systemd"),
        ("--config /k", {"/k": "  kind: K\n  'cgroupDriver' : systemd  # cgroupDriver: cgroupfs\n"}, "systemd"),
        ("--config=/k", {"/k": "failSwapOn:\ncgroupDriver: systemd\n"}, "systemd"),
        ("", {}, "cgroupfs"),  # it does not read kubeadm's file unless told to
        ("--config=/var/lib/kubelet/config.yaml --cgroup_driver=cgroupfs", {}, "cgroupfs"),
        (
            "--config=/k --config-dir=/d",
            {
                "/d/10.conf": "cgroupDriver: cgroupfs",
                "/d/20.conf": "cgroupDriver: systemd",
                "/d/30.bak": "cgroupDriver: x",
            },
            "systemd",
        ),
    ],
)
def test_the_cgroup_driver_of_a_working_node_is_never_changed(server, flags, files, driver):
    config = CONVERGED_CONFIG.replace("true", str(driver == "systemd").lower())
    working(server).with_containerd(config, systemd=driver == "systemd")
    server.with_kubelet(f"/usr/local/bin/kubelet --kubeconfig=/k8s/conf {flags}", files, "/k8s/conf")
    plan = host_plan(server.observe())
    assert (plan["steps"], plan["refusals"]) == ([], [])


def test_a_stopped_kubelet_is_read_from_its_unit(server):
    working(server).with_kubelet(kubeconfig="/k8s/conf", files={"/proc/77/comm": "", "/k8s/env": "A=--root-dir=/data"})
    server.units["kubelet"] = {"ActiveState": "inactive", "MainPID": "0"}
    server.commands["systemctl cat"] = (
        "Environment=K=/k8s\nEnvironmentFile=-/k8s/env\nExecStart=/k \\\n --kubeconfig=${K}/conf $A"
    )
    host = server.observe()
    assert (host.joined, host.facts["kubelet"]["flags"]) == (True, {"kubeconfig": "/k8s/conf", "root-dir": "/data"})


def test_the_exporter_follows_kubelets_root_in_a_daemon_set_of_its_own(server):
    working(server).with_kubelet("kubelet --kubeconfig=/etc/kubernetes/kubelet.conf --root-dir=/data/kubelet/")
    exporter = judged(server, gpu_class="exclusive", gpu_metrics=True)[1]["device_plugin"]["objects"][-1]
    assert exporter["spec"]["template"]["spec"]["volumes"][0]["hostPath"]["path"] == "/data/kubelet/pod-resources"
    assert exporter["metadata"]["name"].startswith("gpufleet-exclusive-metrics-")


@pytest.mark.parametrize("node_class", ["", "exclusive"])
def test_a_driver_that_the_next_boot_loses_is_drift(server, node_class):
    status = judged(working(server).with_kubelet().write({f"/boot/vmlinuz-{NEWER}": ""}), gpu_class=node_class)[0]
    assert status["state"] == "drift"
    assert any(f"next boot is into kernel {NEWER}, which has no module" in text for text in status["drift"])


def test_status_keeps_the_planners_warnings_and_tells_of_an_ended_branch(server):
    working(server).with_driver("535.247.01").with_toolkit("1.17.0").with_kubelet()
    warnings = " ".join(judged(server, gpu_class="exclusive")[0]["warnings"])
    assert "Driver branch 535 reached its end of life on 2026-06-01" in warnings
    assert "Toolkit 1.17.0 has known vulnerabilities" in warnings


def test_a_dgx_stations_display_card_is_not_counted(server):
    server.pci("1fb0", kind="0x030000", driver="nvidia")
    working(server).with_driver(names=["Tesla T4", "NVIDIA DGX Display"]).with_kubelet()
    assert_ok(server)
    assert judged(server, gpu_class="exclusive")[1]["verify"]["resources"] == {GPU: 1}
    assert_refused(judged(server, gpu_class="gpushare")[1], "pods would get the card at 0000:02:00.0")


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("[nvidia-container-cli]\nno-cgroups = true", "no-cgroups = true"),
        ('[nvidia-container-cli]\nroot = "/run/nvidia/driver"', "not in a container there"),
        ('[nvidia-container-cli]\nldconfig = "/sbin/ldconfig"', '"@/sbin/ldconfig"'),
        ('[nvidia-container-runtime]\nmode = "cdi"', "no CDI spec"),
        ('[nvidia-container-runtime]\nmode = "Legacy"', "does not know"),
        ("[nvidia-container-runtime]\nruntimes = []", "runtimes = []"),
        ("[nvidia-container-cli", "not valid TOML"),
    ],
)
def test_a_setting_of_the_toolkits_that_stops_containers(server, setting, words):
    working(server).with_toolkit(config=setting).with_kubelet()
    assert fault(server).startswith(f"runtime: {toolkit.CONFIG}")
    assert words in fault(server)
    assert words in " ".join(judged(server, gpu_class="exclusive")[1]["refusals"])


def test_no_cgroups_does_no_harm_where_no_hook_runs(server):
    config = '[nvidia-container-cli]\nno-cgroups = true\n[nvidia-container-runtime]\nmode = "jit-cdi"'
    assert_ok(working(server).with_toolkit(config=config).with_kubelet())


def test_a_slow_nvidia_smi_is_blamed_on_the_missing_persistence_daemon_which_a_run_can_start(server):
    working(server).with_kubelet().commands |= {
        "nvidia-smi --query": Result(TIMED_OUT, "", "nvidia-smi gave no answer in 20 s"),
        "nvidia-persistenced": "",
    }
    assert "Start nvidia-persistenced" in fault(server)
    assert_refused(host_plan(server.observe()), "gpu_driver_persistence=true")
    plan = host_plan(server.observe(gpu_driver_persistence=True))
    assert (plan["refusals"], texts(plan)) == ([], "run the persistence daemon, now and at boot")


def test_a_vgpu_guest_gets_only_a_driver_that_its_owner_names(server):
    server.with_driver("535.247.01", ["GRID A100X-40C"]).packages["nvidia-linux-grid-535"] = "535.247.01"
    wanted = {"gpu_driver_version": "580.178.04", "gpu_driver_takeover": True}
    assert_refused(host_plan(server.observe(**wanted)), "vGPU guest")
    plan = host_plan(server.observe(**wanted, gpu_driver_file="NVIDIA-Linux-x86_64-580.178.04-grid.run"))
    assert (plan["refusals"], plan["nvidia_driver"]["remove_packages"]["remove"]) == ([], ["nvidia-linux-grid-535"])
