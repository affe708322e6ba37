"""What goes with installing or removing a driver: compiler, signing, holders, packages and services."""

import json
import subprocess

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.nvidia_driver import (
    fabric,
    holders,
    install,
    kernel,
    state,
)

from tests.unit.clusters import assert_refused, host_plan, plan, texts
from tests.unit.hosts import (
    B200,
    DRIVER,
    K80,
    KERNEL,
    WORKING_TOOLKIT,
    card,
    dkms,
    holder,
    installed,
    kernel_state,
    our_record,
    service,
    serving,
    standalone,
    system,
    working_driver,
)

NEW = "580.178.04"
UPGRADE = {"gpu_driver_version": NEW}
KEYS = {"gpu_driver_signing_key": "/root/mok.key", "gpu_driver_signing_certificate": "/root/mok.der"}
ENROLLED = {"system__signed_modules_only": True, "signing": {"missing": [], "is_pem": False, "enrolled": True}}
PACKAGES = installed(nvidia_driver_550=f"{DRIVER}-1", libnvidia_gl_550=f"{DRIVER}-1", libnvidia_container1="1.20.0-1")
PACKAGED = {**working_driver(), "driver__runfile": False, "packages": PACKAGES}
DESKTOP = {"driver__holders": [holder("host", "Xorg")], "services__display-manager": service("gdm.service")}


def driver_plan(variables=None, **facts):
    result = host_plan(standalone(variables, **facts))
    assert result["refusals"] == []
    return result["nvidia_driver"]


def test_the_users_key_signs_now_and_in_dkms():
    layer = driver_plan(KEYS, **ENROLLED)
    assert "--module-signing-secret-key=/root/mok.key" in layer["flags"]
    assert "\nmok_signing_key=/root/mok.key\nmok_certificate=/root/mok.der\n" in layer["files"][kernel.SIGNING]


@pytest.mark.parametrize(
    ("variables", "facts", "words"),
    [
        ({}, {}, ["Secure Boot", "gpu_driver_signing_key"]),
        ({"gpu_driver_signing_key": "/k"}, {}, ["Only one", "Set both"]),
        (KEYS, {"signing__missing": ["/root/mok.key"]}, ["/root/mok.key is not on this host"]),
        (KEYS, {"signing__is_pem": True}, ["PEM", "-outform DER"]),
        (KEYS, {"signing__enrolled": False, "signing__answer": "is not enrolled"}, ["mokutil --import /root/mok.der"]),
        (KEYS, {"signing__enrolled": False, "signing__answer": "mokutil is not installed"}, ["Install mokutil"]),
        (KEYS, {"signing__enrolled": False, "signing__answer": "EFI variables are not supported on"}, ["without UEFI"]),
        (KEYS, system("ubuntu debian", "22.04"), ["signs only with /var/lib/shim-signed/mok/MOK.priv"]),
    ],
)
def test_an_unloadable_module_is_refused_before_the_old_driver_is_touched(variables, facts, words):
    host = standalone({**UPGRADE, **variables}, **{**working_driver(), **ENROLLED, **facts})
    assert_refused(host_plan(host), *words)


def test_a_signed_driver_that_works_is_adopted():
    assert driver_plan(system__signed_modules_only=True, **PACKAGED)["steps"] == []


@pytest.mark.parametrize("method", ["runfile", "nvidia"])
def test_a_mix_is_refused_unless_taken_over(method):
    mixed, variables = {**PACKAGED, "driver__runfile": True}, {"gpu_driver_method": method}
    assert_refused(host_plan(standalone(variables, **mixed)), "overwrite each other", "gpu_driver_takeover=true")
    layer = driver_plan({**variables, "gpu_driver_takeover": "true"}, **mixed)
    assert layer["steps"][-5:] == ["remove_packages", "uninstall", "install", "persistence", "initramfs"]
    assert (layer["version"], layer["remove_packages"]["remove"]) == (DRIVER, ["libnvidia-gl-550", "nvidia-driver-550"])


@pytest.mark.parametrize(("facts", "method"), [(PACKAGED, "runfile"), (working_driver(), "distribution")])
def test_an_upgrade_by_the_other_method_would_make_a_mix(facts, method):
    assert_refused(host_plan(standalone({**UPGRADE, "gpu_driver_method": method}, **facts)), "would mix the two")


def test_an_upgrade_keeps_the_method_by_which_we_installed():
    layer = driver_plan(UPGRADE, own_files=our_record(DRIVER, method="nvidia"), **PACKAGED)
    assert list(layer["packages"]["install"]) == [f"nvidia-open={NEW}-*"]
    assert f"Pin: version {NEW}-*" in layer["files"][install.PIN]
    assert json.loads(layer["files"][state.RECORD])["versions"] == [DRIVER, NEW]


@pytest.mark.parametrize(
    ("facts", "package"),
    [
        (system("debian", "12"), "nvidia-kernel-dkms=535.*"),
        (system("debian", "13"), "nvidia-kernel-dkms=550.*"),
        (system("ubuntu debian", "24.04"), "nvidia-headless-580-server-open=580.*"),
    ],
)
def test_the_distributions_driver(facts, package):
    work = driver_plan({"gpu_driver_method": "distribution"}, **facts)["packages"]
    assert (next(iter(work["install"])), work["hold_version"]) == (package, package[-5:-1])


def test_enterprise_linux_has_no_driver_of_its_own():
    host = standalone({"gpu_driver_method": "distribution"}, **system("rocky rhel", "9.4"))
    assert_refused(host_plan(host), "no NVIDIA driver of its own", "gpu_driver_packages")


def test_our_services_are_stopped_and_started_and_pods_are_parked():
    facts = {
        "services__nvidia-persistenced": service(),
        "driver__holders": [holder("host", "nvidia-persiste", "nvidia-persistenced.service"), holder("pod")],
    }
    result = plan(serving(variables={**UPGRADE, "gpu_allow_drain": True}, **facts))
    layer = result["nvidia_driver"]
    assert (result["refusals"], layer["stop"], layer["start"]) == ([], *[["nvidia-persistenced"]] * 2)
    assert result["service"] == {"taint": True, "drain": True, "park": True, "holders": ["uid-1"], "vacant": False}


def test_a_container_that_holds_a_card_is_never_killed():
    host = standalone({**UPGRADE, "gpu_allow_drain": True}, **working_driver(), driver__holders=[holder("container")])
    assert_refused(host_plan(host), "python (pid 4242)", "No process is ever killed")


def test_a_display_manager_is_stopped_only_with_consent():
    host = standalone(UPGRADE, **working_driver(), **DESKTOP)
    assert_refused(host_plan(host), "gdm.service holds a card (Xorg, pid 4242)", "gpu_allow_display_stop=true")
    layer = driver_plan({**UPGRADE, "gpu_allow_display_stop": "yes"}, **working_driver(), **DESKTOP)
    assert (layer["stop"], layer["display"]) == (["gdm.service"], "gdm.service")


def test_the_kernels_compiler_builds_now_and_in_dkms(host):
    layer = driver_plan({"gpu_driver_version": "535.104.05"}, **{f"driver__kernels__{KERNEL}__compiler": "gcc-12"})
    assert "gcc-12" in layer["prerequisites"]["install"]
    assert layer["environment"] == {"CC": "gcc-12"}

    host.program("gcc-77")
    host.write("/.config", 'CONFIG_CC_VERSION_TEXT="x86_64-linux-gnu-gcc-77 (Ubuntu 77.3.0) 77.3.0"\n')
    script = "MAKE[0]=make\n" + layer["files"][kernel.COMPILER] + 'echo "${MAKE[0]}"'
    environment = {"kernel_source_dir": str(host.root), "PATH": f"{host.root}/bin:/usr/bin:/bin"}
    assert subprocess.check_output(["bash", "-c", script], env=environment, text=True) == "make CC=gcc-77\n"


def test_a_dkms_override_of_the_users_is_kept():
    facts = {f"driver__kernels__{KERNEL}__compiler": "gcc-12", "own_files": {kernel.COMPILER: "MAKE[0]=mine\n"}}
    assert kernel.COMPILER not in driver_plan({"gpu_driver_version": "535.104.05"}, **facts)["files"]


@pytest.mark.parametrize(
    ("facts", "version", "package"),
    [
        ({}, NEW, f"nvidia-fabricmanager={NEW}-*"),
        ({}, DRIVER, f"nvidia-fabricmanager-550={DRIVER}-*"),
        (system("rocky rhel", "9.4"), DRIVER, f"nvidia-fabric-manager={DRIVER}-*"),
    ],
)
def test_fabric_manager_is_at_the_drivers_exact_version_and_is_probed_for(facts, version, package):
    result = host_plan(standalone({"gpu_driver_version": version}, nvswitches=6, **facts))
    work = result["nvidia_driver"]["fabric_packages"]
    assert list(work["install"]) == [package]
    assert work in result["needs_packages"]


@pytest.mark.parametrize(
    ("switches", "version", "steps"),
    [(6, "550.90.07-1", ["fabric_packages", "fabric"]), (6, f"{DRIVER}-1", []), (0, "550.90.07-1", [])],
)
def test_fabric_manager_follows_an_adopted_driver_only_on_an_nvswitch(switches, version, steps):
    facts = {"packages": installed(nvidia_fabricmanager_550=version), "services__nvidia-fabricmanager": service()}
    assert driver_plan(nvswitches=switches, **working_driver(), **facts)["steps"] == steps


def test_blackwell_needs_the_subnet_manager_too():
    layer = driver_plan(cards=[card(B200)], switch_bridges=True)
    assert "nvlsm" in layer["fabric_packages"]["install"]
    assert "ib_umad" in layer["modules"]
    assert layer["files"][fabric.MODULES_FILE].endswith("\nmlx5_ib\nib_umad\n")


@pytest.mark.parametrize(
    ("named", "record", "steps"),
    [
        (None, {}, []),
        (None, our_record(DRIVER), ["persistence"]),
        ("yes", {}, ["persistence"]),
        ("no", our_record(DRIVER), []),
    ],
)
def test_persistence_comes_unasked_only_with_our_own_driver(named, record, steps):
    assert driver_plan({"gpu_driver_persistence": named}, own_files=record, **working_driver())["steps"] == steps


@pytest.mark.parametrize(("named", "expected"), [(DRIVER, []), (NEW, ["/etc/cdi/nvidia.yaml"])])
def test_cdi_specs_follow_the_driver(named, expected):
    specs = {"/etc/cdi/nvidia.yaml": {"driver": DRIVER, "schema": "0.5.0", "numbered": False, "renumbered": []}}
    layer = driver_plan({"gpu_driver_version": named}, **working_driver(), **WORKING_TOOLKIT, toolkit__cdi=specs)
    assert list(layer.get("cdi", {})) == expected


def test_absent_removes_what_we_installed_and_nothing_else():
    ours = driver_plan({"gpu_driver_version": DRIVER}, nvswitches=6)["files"]
    facts = {"own_files": {**ours, kernel.COMPILER: "mine"}, "packages": installed(nvidia_fabricmanager_550=DRIVER)}
    result = host_plan(standalone({"gpu_driver_state": "absent"}, **working_driver(), **facts))
    layer = result["nvidia_driver"]
    assert (layer["steps"], layer["remove_packages"]["remove"]) == (
        ["remove_packages", "uninstall", "remove_driver"],
        ["nvidia-fabricmanager-550"],
    )
    repository = {"/etc/apt/sources.list.d/gpufleet-nvidia.list", "/etc/apt/keyrings/gpufleet-nvidia.asc"}
    assert {*layer["remove_files"], layer["record"]} == {*ours, *repository, holders.STOPPED}
    assert "toolkit" not in texts(result)


def test_absent_leaves_the_users_own_driver_and_a_bare_host_alone():
    absent = {"gpu_driver_state": "absent"}
    assert_refused(host_plan(standalone(absent, **working_driver())), "not installed by this collection")
    assert "uninstall" in driver_plan({**absent, "gpu_driver_takeover": True}, **working_driver())["steps"]
    assert host_plan(standalone(absent))["steps"] == []
    assert_refused(plan(serving(variables=absent)), "a GPU node needs a driver", "host.yml")


def test_packages_that_the_runfile_method_would_not_use_sign_nothing():
    host = standalone({"gpu_driver_packages": "linux-modules-nvidia-580"}, system__signed_modules_only=True)
    assert_refused(host_plan(host), "Secure Boot")


def test_prebuilt_modules_that_came_with_the_next_kernel_need_only_the_reboot():
    kernels = {KERNEL: kernel_state(), "6.1.0-29-amd64": kernel_state(NEW)}
    updated = {"library": NEW, "on_disk": "", "dkms": dkms(), "kernels": kernels, "next_boot": "6.1.0-29-amd64"}
    facts = {**PACKAGED, **{f"driver__{key}": value for key, value in updated.items()}}
    assert driver_plan({"gpu_allow_reboot": True}, **facts)["steps"] == ["initramfs", "reboot"]


@pytest.mark.parametrize("name", ["nvidia-driver-assistant", "nvidia-driver-local-repo-debian12-550.163.01"])
def test_a_package_that_only_helps_to_find_a_driver_is_none(name):
    assert driver_plan(**working_driver(), packages=installed(**{name: "1.0-1"}))["steps"] == []


def test_modules_on_top_of_the_driver_are_loaded_again_or_named():
    facts = {**working_driver(), "driver__modules": ["nvidia_peermem", "nvidia"]}
    assert "nvidia_peermem" in driver_plan(UPGRADE, **facts)["modules"]
    assert_refused(
        host_plan(standalone(UPGRADE, **facts, driver__dependent_modules=["gdrdrv"])), "modules use it: gdrdrv"
    )


def test_a_kepler_card_on_a_kernel_that_its_driver_does_not_build_on():
    host = standalone(cards=[card(K80)], **system("debian", "13", "6.12.41+deb13-amd64"))
    assert_refused(host_plan(host), "470.256.02 does not build on kernel 6.12")
