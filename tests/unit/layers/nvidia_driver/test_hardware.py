"""Cards, kernels and distributions that are met in the field, beyond the whole servers of test_servers.py."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import cards
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts import users
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.preflight import availability
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import settings

from tests.unit.clusters import assert_refused, host_plan, plan, texts
from tests.unit.hosts import (
    A100,
    B200,
    DRIVER,
    KERNEL,
    bare,
    card,
    installed,
    kernel_state,
    service,
    standalone,
    system,
    working_driver,
)
from tests.unit.server import Server

UBUNTU = system("ubuntu debian", "24.04")


def uris(result):
    return " ".join(uri for work in result["needs_packages"] for each in work["repositories"] for uri in each["uris"])


@pytest.mark.parametrize(
    ("lines", "repository"),
    [
        ('ID="alinux"\nID_LIKE="rhel fedora centos anolis"\nVERSION_ID="3"\nPLATFORM_ID="platform:al8"', "rhel8"),
        ('ID=linuxmint\r\nID_LIKE="ubuntu debian"\r\nVERSION_ID="22"\r\nUBUNTU_CODENAME=noble\r\n', "ubuntu2404"),
        ('ID=linuxmint\nID_LIKE=debian\nVERSION_ID="6"\nVERSION_CODENAME=faye\nDEBIAN_CODENAME=bookworm', "debian12"),
        ('ID=devuan # a comment\nID_LIKE=debian\nVERSION_ID="6"\nVERSION_CODENAME=excalibur', "debian13"),
        ('ID="amzn"\nID_LIKE="centos rhel fedora"\nVERSION_ID="2"', None),
    ],
)
def test_a_derivative_is_taken_for_its_base_and_never_for_its_own_number(tmp_path, lines, repository):
    server = Server(tmp_path, lines).pci(A100).write({"/etc/debian_version": "13.1\n"})
    result = host_plan(server.observe(gpu_driver_method="nvidia"))
    if repository:
        assert f"/repos/{repository}/" in uris(result)
    else:
        assert_refused(result, "does not say on which known release")


@pytest.mark.parametrize(("compute", "display"), [(A100, "128b"), (B200, "1c82")])
def test_an_old_display_card_does_not_choose_the_driver(tmp_path, compute, display):
    result = host_plan(Server(tmp_path).pci(compute).pci(display, kind="0x030000").observe())
    assert (result["refusals"], result["nvidia_driver"]["version"]) == ([], "580.178.04")
    assert "at 0000:02:00.0 is left out" in " ".join(result["notes"])


def test_such_a_card_is_driven_where_it_is_the_only_kind(tmp_path):
    assert host_plan(Server(tmp_path).pci("128b", kind="0x030000").observe())["nvidia_driver"]["version"][:3] == "470"


@pytest.mark.parametrize("address", ["0000:02:00.0", "02:00.0", "00000000:02:00.0 "])
def test_any_card_can_be_left_out(tmp_path, address):
    result = host_plan(Server(tmp_path).pci(A100).pci("102d").observe(gpu_ignore_cards=address))
    assert (result["cards"], result["nvidia_driver"]["version"]) == ("1 x A100 (Ampere)", "580.178.04")


def test_an_address_that_yaml_read_as_a_number_is_refused():
    assert "no PCI address" in settings.read({"gpu_ignore_cards": [7200.0]}.get)[1][0]


@pytest.mark.parametrize(
    ("device", "model", "gib"),
    [
        ("3182", "B300", 250),
        ("31c2", "GB300", 250),
        ("2e12", "GB10", 100),
        ("230e", "H20", 90),
        ("2b85", "GeForce RTX 5090", 30),
    ],
)
def test_new_cards_have_a_name_and_a_size(device, model, gib):
    assert (cards.model(device, ""), cards.least_memory_mib(device) >= gib * 1024) == (model, True)


@pytest.mark.parametrize(("device", "instances"), [("232c", "1g.18gb:0,1g.18gb:1"), ("23ff", "1g.18gb,1g.18gb")])
def test_a_card_that_has_mig_is_never_refused_for_want_of_a_row(device, instances):
    result = plan(bare(variables={"gpu_class": "mig", "gpu_mig_layout": "2x1g.18gb"}, cards=[card(device)]))
    assert (result["refusals"], result["verify"]["resources"]) == ([], {"nvidia.com/mig-1g.18gb": 2})
    assert f"-cgi {instances} -C" in str(result["node_class"]["files"])


def test_an_installer_that_must_test_its_modules_gets_what_they_need():
    lean = {**UBUNTU, "driver__kernels": {KERNEL: kernel_state(missing_modules=["drm_kms_helper"])}}
    result = host_plan(standalone({"gpu_driver_version": "535.309.01"}, **lean))
    assert f"install linux-modules-extra-{KERNEL}, for driver 535.309.01" in texts(result)
    assert "--skip-module-load" not in result["nvidia_driver"]["flags"]


def test_a_kernel_that_no_package_can_complete_is_refused_beforehand():
    host = bare(driver__kernels={KERNEL: kernel_state(missing_modules=["br_netfilter"])})
    assert_refused(plan(host), "has no module br_netfilter")


def test_a_kernel_named_nvidia_is_never_displaced():
    kernel = ["linux-image-6.8.0-1040-nvidia", "linux-modules-nvidia-fs-6.8.0-1040-nvidia", "linux-nvidia"]
    found = {"failed": False, "complaint": "", "versions": {"a": ["1"]}, "dependents": []}
    found["displaced"] = [*kernel, "linux-modules-nvidia-535-server-6.8.0-1040-nvidia", "libnvidia-gl-535"]
    (refusal,) = availability.package_refusals([{"manager": "apt", "install": {"a": ""}, "remove": []}], found)
    assert f"would remove {', '.join(kernel)}." in refusal


def test_almas_vault_gives_only_the_kernels_packages():
    result = host_plan(standalone(**system("almalinux rhel", "8.9", "4.18.0-513.5.1.el8_9.x86_64")))
    text = result["nvidia_driver"]["prerequisites"]["repositories"][-1]["text"]
    assert "baseurl=https://vault.almalinux.org/8.9/BaseOS/$basearch/os/\n" in text
    assert {"includepkgs=kernel-*", "gpgkey=file:///etc/pki/rpm-gpg/RPM-GPG-KEY-AlmaLinux"} <= set(text.splitlines())


@pytest.mark.parametrize(("method", "version"), [("nvidia", "595.91.07"), ("runfile", "580.178.04")])
def test_only_what_needs_nvidias_repository_is_held_to_its_branches(method, version):
    host = standalone({"gpu_driver_method": method}, **system("ubuntu debian", "26.04"))
    assert host_plan(host)["nvidia_driver"]["version"] == version


def test_an_idle_container_is_seen_by_the_library_alone(tmp_path):
    server = Server(tmp_path).write({"/proc/9/mountinfo": f"1 2 8:1 /usr/lib/libnvidia-ml.so.{DRIVER} /usr/lib/x ro\n"})
    server.disk.path("/proc/9/ns/mnt").symlink_to("mnt:[2]")
    assert [each["pid"] for each in users.containers(server)] == [9]


def test_kubelet_starts_after_fabric_manager_and_the_persistence_daemon():
    files = plan(bare(nvswitches=6))["nvidia_driver"]["files"]
    order = "After=nvidia-fabricmanager.service nvidia-persistenced.service\n"
    assert files["/etc/systemd/system/kubelet.service.d/gpufleet-fabric.conf"].endswith(order)


def test_ubuntus_packages_get_nvlsm_from_nvidias_repository_and_nothing_else():
    host = standalone({"gpu_driver_method": "distribution"}, cards=[card(B200)], switch_bridges=True, **UBUNTU)
    result = host_plan(host)
    assert {"nvidia-fabricmanager-580=580.*", "nvlsm"} <= result["nvidia_driver"]["fabric_packages"]["install"].keys()
    assert "/repos/ubuntu2404/" in uris(result)
    assert "Pin-Priority: 100\n" in result["nvidia_driver"]["files"]["/etc/apt/preferences.d/gpufleet-nvidia"]


def test_imex_and_nvidia_fs_go_and_come_back_with_the_driver():
    dgx = {
        **working_driver(),
        "driver__modules": ["nvidia_fs", "nvidia_uvm", "nvidia"],
        "driver__holders": [
            {"pid": 9, "name": "nvidia-imex", "place": "host", "pod": "", "unit": "nvidia-imex.service"}
        ],
        "services__nvidia-imex": service(),
        "packages": installed(nvidia_imex_550=f"{DRIVER}-1"),
    }
    result = host_plan(standalone({"gpu_driver_version": "580.178.04"}, **dgx))
    layer, work = result["nvidia_driver"], result["nvidia_driver"]["fabric_packages"]
    assert (result["refusals"], layer["stop"], layer["unload"]) == ([], ["nvidia-imex"], ["nvidia_fs"])
    assert (layer["start"][-1], layer["modules"][-1]) == ("nvidia-imex", "nvidia_fs")
    assert (list(work["install"]), work["remove"]) == (["nvidia-imex=580.178.04-*"], ["nvidia-imex-550"])


def test_a_rollback_or_a_resumed_run_loads_what_the_first_unloaded():
    loaded = {**working_driver(), "driver__modules": ["nvidia_fs", "nvidia_uvm", "nvidia"]}
    first = host_plan(standalone({"gpu_driver_version": "580.178.04"}, **loaded))["nvidia_driver"]
    record = {first["stopped"]: first["files"][first["stopped"]]}
    later = host_plan(standalone(**working_driver(), own_files=record))["nvidia_driver"]
    assert (later["steps"], later["modules"][-1], later["stopped"]) == (["load"], "nvidia_fs", first["stopped"])


@pytest.mark.parametrize(
    ("name", "kernel"), [("amzn", "5.10.245-241.amzn2.x86_64"), ("scientific", "3.10.0-1160.el7.x86_64")]
)
def test_a_derivative_from_before_platform_id_is_known_by_its_kernel(name, kernel):
    assert "/epel/7/" in uris(host_plan(standalone(**system(f"{name} rhel", "2", kernel))))


def test_secure_boot_on_ubuntu_is_pointed_to_the_signed_packages():
    assert_refused(host_plan(standalone(system__signed_modules_only=True, **UBUNTU)), "gpu_driver_method=distribution")


def test_a_bare_gpu_manager_node_gets_driver_470():
    assert plan(bare(variables={"gpu_class": "gpu_manager"}))["nvidia_driver"]["version"] == "470.256.02"


@pytest.mark.parametrize(
    "uri",
    [
        "https://mirror.example/libnvidia-container/stable/deb/$(ARCH)",
        "https://mirror.example/kubernetes-new/core/stable/v1.33/deb/",
        "https://developer.download.nvidia.cn/compute/cuda/repos/debian12/x86_64/",
        "https://mirror.example/docker-ce/linux/debian",
    ],
)
def test_a_repository_that_the_host_lists_on_a_mirror_is_used(uri):
    source = {"file": "/etc/apt/sources.list", "lines": [1], "uri": uri, "suite": "/", "key": "", "usable": True}
    added = [len(uris(plan(bare(nvswitches=6, sources=sources))).split()) for sources in ([], [source])]
    assert added == [4, 3]
