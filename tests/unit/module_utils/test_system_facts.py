"""System, runtime and kubelet, read from a fake root."""

import base64
import json

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import cri
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts import kubelet, runtime, system, toolkits

from tests.unit.hosts import CONFIG, certificate

CA, NODE = certificate("kubernetes"), certificate("system:node:gpu1")
KEY = "-----BEGIN EC PRIVATE KEY-----\nc2VjcmV0\n-----END EC PRIVATE KEY-----\n"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize("enabled", [0, 1])
def test_system(host, enabled):
    host.write("/etc/os-release", 'PRETTY_NAME="Ubuntu 24.04"\nID=ubuntu\nID_LIKE=debian\n')
    host.write(
        "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c", bytes([6, 0, 0, 0, enabled])
    )
    facts = system.system(host.machine)
    assert (facts["name"], facts["family"], facts["signed_modules_only"]) == (
        "Ubuntu 24.04",
        ["ubuntu", "debian"],
        enabled,
    )


def test_network(host):
    listing = "2: eth0    inet 192.0.2.10/24 scope global\n3: bond0.7    inet6 2001:db8::5/64 scope global\n"
    host.program("ip", f'if [ "$1" = -o ]; then echo "{listing}"; else echo "default via 192.0.2.1 dev eth0"; fi')
    facts = system.network(host.machine, "")
    assert [tuple(entry.values()) for entry in facts["addresses"]] == [
        ("eth0", "192.0.2.10"),
        ("bond0.7", "2001:db8::5"),
    ]
    assert facts["default_interface"] == "eth0"


def test_swap(host):
    host.write("/proc/swaps", "Filename Type Size\n/dev/zram0 partition 1\n")
    host.write(
        "/etc/fstab", " #/a none swap sw\n\nUUID=1\tnone\tswap\tsw 0 0\n/b none swap sw,noauto\n/c /swap ext4 rw\n"
    )
    host.program("systemctl", prints="a.swap enabled enabled\nswap.target static\n")
    assert system.swap(host.machine) == {
        "active": ["/dev/zram0"],
        "fstab": ["UUID=1"],
        "units": {"a.swap": "enabled", "swap.target": "static"},
    }


@pytest.mark.parametrize("inline", [True, False])
@pytest.mark.parametrize("form", ["yaml", "json"])
def test_kubelets_identity_comes_without_its_key(host, form, inline):
    host.write("/pki/current.pem", NODE + KEY)
    user = {"client-certificate-data": encoded(NODE + KEY)} if inline else {"client-certificate": "/pki/current.pem"}
    fields = {
        "certificate-authority-data": encoded(CA),
        "server": "https://cp1:6443",
        "client-key-data": encoded(KEY),
        **user,
    }
    host.write(
        kubelet.KUBELET_CONF,
        json.dumps(fields) if form == "json" else "".join(f"  {k}: {v}\n" for k, v in fields.items()),
    )
    facts = kubelet.kubelet(host.machine)
    assert [facts[key] for key in ("joined", "ca", "certificate", "server")] == [True, CA, NODE, "https://cp1:6443"]
    assert "PRIVATE" not in str(facts)
    assert encoded(KEY) not in str(facts)


def test_cut_join_has_a_ca_but_has_not_joined(host):
    host.write("/etc/kubernetes/pki/ca.crt", CA)
    facts = kubelet.kubelet(host.machine)
    assert (facts["joined"], facts["ca"]) == (False, CA)


def test_a_kubelet_that_never_got_its_certificate_has_not_joined(host):
    host.write(kubelet.KUBELET_CONF, "client-certificate: /pki/current.pem\n")
    assert kubelet.kubelet(host.machine)["joined"] is False


def test_truncated_kubelet_conf_does_not_crash_the_facts(host):
    host.write(kubelet.KUBELET_CONF, f"certificate-authority-data: {encoded(CA)[:41]}")
    assert kubelet.kubelet(host.machine)["ca"] == ""


@pytest.mark.parametrize(("pid", "address"), [(0, "192.0.2.1"), (77, "192.0.2.2")])
def test_flags_are_the_running_kubelets_or_else_its_files(host, pid, address):
    host.program("systemctl", prints=f"MainPID={pid}\n")
    host.write("/proc/77/cmdline", "kubelet\0--config=/var/lib/kubelet/config.yaml\0--node-ip\x00192.0.2.2\0")
    host.write("/etc/default/kubelet", 'ARGS="--node-ip=192.0.2.1"\n# ARGS=--fail-swap-on=false\n')
    host.write("/var/lib/kubelet/config.yaml", 'cgroupDriver: "systemd"\n# failSwapOn: false\n')
    facts = kubelet.kubelet(host.machine)
    assert (facts["flags"]["node-ip"], facts["config"]) == (address, {"cgroupDriver": "systemd"})


@pytest.mark.parametrize("version", ["1.6.20~ds1 1.6.20~ds1-1", "v1.6.20 2806fc1"])
def test_containerd(host, version):
    host.program("containerd", prints=f"containerd github.com/containerd/containerd {version}\n")
    host.program("systemctl", prints="LoadState=loaded\nExecStart={ argv[]=/bin/containerd --config /own.toml ; }\n")
    host.write(cri.CONTAINERD_SOCKET, "")
    facts = runtime.runtimes(host.machine)
    assert [facts["containerd"][key] for key in ("version", "config", "loaded")] == ["1.6.20", "/own.toml", None]
    assert facts["sockets"] == []


def test_dockers_flags_are_the_running_daemons_less_any_password(host):
    host.program("dockerd", prints="Docker version 20.10.24+dfsg1, build 5d6db84\n")
    host.program("systemctl", prints="LoadState=loaded\nMainPID=7\n")
    host.write("/proc/7/cmdline", "dockerd\0--config-file=/own.json\0--https-proxy=http://me:hunter2@proxy\0")
    facts = runtime.runtimes(host.machine)["docker"]
    assert (facts["version"], facts["config"]) == ("20.10.24", "/own.json")
    assert facts["flags"] == ["--config-file=/own.json", "--https-proxy=http://proxy"]


def test_cdi_specs_of_nvidias_name_their_driver(host):
    host.write("/etc/cdi/a.yaml", "cdiVersion: 0.5.0\nkind: nvidia.com/gpu\npath: /lib/libcuda.so.550.163.01\n")
    host.write("/var/run/cdi/b.json", '{"cdiVersion":"0.7.0","kind":"nvidia.com/gpu","a":"libnvidia-ml.so.570.86"}')
    host.write("/etc/cdi/c.yaml", "kind: example.com/gpu\npath: /lib/libcuda.so.550.163.01\n")
    assert toolkits.container_toolkit(host.machine)["cdi"] == {
        "/etc/cdi/a.yaml": {"driver": "550.163.01", "schema": "0.5.0", "numbered": False, "renumbered": []},
        "/var/run/cdi/b.json": {"driver": "570.86", "schema": "0.7.0", "numbered": False, "renumbered": []},
    }


def test_a_cuda_folder_counts_only_if_its_nvcc_answers(host):
    for folder, says in (("12.4", "12.4"), ("12.8", "12.4")):
        host.write(f"/usr/local/cuda-{folder}/bin/nvcc", f"#!/bin/sh\necho 'release {says}, V'").chmod(0o755)
    host.path("/usr/local/cuda-13.0").mkdir()
    host.path("/usr/local/cuda").symlink_to("cuda-12.4")
    facts = toolkits.cuda(host.machine)
    assert (facts["releases"], facts["default"], facts["link"]) == (["12.4"], "12.4", "cuda-12.4")


def test_imports_are_followed_without_looping(host):
    host.write(CONFIG, "imports = [\n  'conf.d/*.toml',  # it's [mine]\n  \"config.toml\",\n]\n")
    host.write("/etc/containerd/conf.d/a.toml", 'imports = ["/b.toml"]')
    host.write("/etc/containerd/config.d/unused.toml", "")
    host.write("/b.toml", b"# \xe9")
    files = runtime.containerd_files(host.machine, CONFIG)
    assert set(files) == {CONFIG, "/etc/containerd/conf.d/a.toml", "/b.toml"}
    assert "not UTF-8" in files["/b.toml"]["error"]


@pytest.mark.parametrize(
    ("loaded", "problem"),
    [
        (None, "its CRI service does not answer"),
        ({"default": "runc", "systemd_cgroup": {}}, "it has not loaded the runtime nvidia"),
        ({"default": "nvidia", "systemd_cgroup": {"nvidia": False}}, "its runtime nvidia has SystemdCgroup = false"),
        ({"default": "runc", "systemd_cgroup": {"nvidia": True}}, "its default runtime is runc, not nvidia"),
        ({"default": "nvidia", "systemd_cgroup": {"nvidia": True, "kata": False}}, ""),
    ],
)
def test_cri_shortfall(loaded, problem):
    assert cri.shortfall(loaded, {"default": "nvidia", "systemd_cgroup": {"nvidia": True}}) == problem
