"""Choosing, keeping and refusing a driver."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model import pins

from tests.unit.clusters import assert_refused, cluster, plan, texts
from tests.unit.hosts import (
    A100,
    B200,
    DRIVER,
    GH200,
    H100,
    K80,
    KERNEL,
    T4,
    V100,
    bare,
    card,
    dkms,
    gpu,
    holder,
    installed,
    kernel_state,
    our_record,
    serving,
    system,
    working_driver,
)

NEW = "580.65.06"
INSTALLER = f"https://mirror.example/NVIDIA-Linux-x86_64-{NEW}.run"
NEXT = "6.1.0-100-amd64"
INSTALL = ["blacklist", "prerequisites", "install", "persistence"]
REINSTALL = [*INSTALL, "initramfs"]
NOT_LOADED = {"driver__loaded": "", "driver__smi": {"gpus": [], "error": "the nvidia module is not loaded"}}


@pytest.mark.parametrize(
    ("devices", "kernel", "cuda", "branch", "flag"),
    [
        ([T4], KERNEL, None, "580", ["--kernel-module-type=open"]),
        ([B200], KERNEL, "13.0", "580", ["--kernel-module-type=open"]),
        ([V100, A100], KERNEL, "12.4", "580", ["--kernel-module-type=proprietary"]),
        ([T4], "3.10.0-1160.el7.x86_64", None, "550", ["-m=kernel"]),
        ([K80, T4], KERNEL, "11.4", "470", []),
    ],
)
def test_bare_host_gets_a_driver_that_fits(devices, kernel, cuda, branch, flag):
    facts = {"cards": [card(device) for device in devices], **system("debian", "12", kernel)}
    result = plan(bare(variables={"gpu_cuda_version": cuda}, **facts), cluster(version="1.34.3"))
    layer = result["nvidia_driver"]
    assert (result["refusals"], layer["steps"], layer["version"][:3]) == ([], INSTALL, branch)
    newer = ["--skip-module-load", "--no-rebuild-initramfs"] * (branch >= "550")
    assert layer["flags"] == ["--silent", "--dkms", "--no-x-check", *newer, *flag]
    assert f"linux-headers-{kernel}" in layer["prerequisites"]["install"]


def test_the_plan_says_why_a_newer_driver_was_passed_over():
    assert "580.178.04 needs kernel 4.15 or later, not 3.10.0" in texts(plan(bare(**system("debian", "12", "3.10.0"))))


def test_modules_of_the_wrong_type_are_replaced_only_if_they_fail_or_are_named():
    failing = {**working_driver("570.211.01"), "cards": [card(B200, "nvidia")], "driver__smi__error": "No devices"}
    layer = plan(bare(**failing))["nvidia_driver"]
    assert (layer["version"], layer["module_type"]) == ("570.211.01", "open")
    named = {"gpu_driver_module_type": "Open"}
    assert plan(bare(variables=named, **working_driver()))["nvidia_driver"]["flags"][-1] == "-m=kernel-open"
    assert_refused(plan(bare(variables=named, cards=[card(V100)])), "needs the proprietary", "Unset it")


def test_grace_hopper_needs_the_open_module_on_any_branch():
    result = plan(bare(variables={"gpu_driver_version": DRIVER}, cards=[card(GH200)]))
    assert result["nvidia_driver"]["flags"][-1] == "-m=kernel-open"


@pytest.mark.parametrize(
    ("variables", "facts", "words"),
    [
        ({}, {"cards": []}, ["no NVIDIA card", "Remove its gpu_class"]),
        ({}, {"cards": [card(driver="vfio-pci")]}, ["passed through"]),
        ({}, {"cards": [card(driver="pci-stub")]}, ["pci-stub", "Unbind"]),
        ({"gpu_driver_version": "470.256.02"}, {"cards": [card(H100)]}, ["too old for the H100", "520 or later"]),
        ({"gpu_driver_version": "590.48.01"}, {"cards": [card(V100)]}, ["no longer supports", "580 or earlier"]),
        ({"gpu_driver_version": NEW}, system("debian", "12", "4.4.0"), ["kernel 4.15", "550 or earlier"]),
        ({"gpu_driver_version": "515.65.01", "gpu_cuda_version": "12.3"}, {}, ["CUDA 12.3", "525.60.13 or later"]),
        ({"gpu_cuda_version": "13.0"}, working_driver(), ["The installed driver", "580.65.06 or later"]),
        ({"gpu_cuda_version": "13.0"}, {"cards": [card(V100)]}, ["CUDA 13.0 no longer supports", "12.x"]),
        ({"gpu_cuda_version": "11.4"}, {"cards": [card(H100)]}, ["CUDA 11.4 is too old", "11.8"]),
        ({}, {"cards": [card(K80), card(H100)]}, ["No pinned driver fits", "gpu_driver_version"]),
        ({}, {"cards": [card(V100), card(B200)]}, ["open kernel modules", "different hosts"]),
        ({}, {"system__signed_modules_only": True}, ["Secure Boot", "signed driver"]),
        ({}, system("arch", "1"), ["arch 1", "Debian, Ubuntu or Enterprise Linux"]),
        ({}, {"packages": installed(libnvidia_compute_550="550.1")}, ["libnvidia-compute-550", "gpu_driver_takeover"]),
        ({"gpu_driver_url": INSTALLER, "gpu_driver_file": "a.run"}, {}, ["Both", "Keep one"]),
        ({"gpu_driver_file": "a.run"}, {}, ["a.run", "Set gpu_driver_version"]),
        ({"gpu_driver_url": INSTALLER, "gpu_driver_version": DRIVER}, {}, [NEW, DRIVER, "agree"]),
        (
            {"gpu_driver_version": NEW},
            {**working_driver(), "driver__holders": [holder("host", "Xorg")]},
            ["Xorg (pid 4242)", "Stop"],
        ),
        (
            {"gpu_driver_version": NEW},
            {**working_driver(), "driver__holders": [holder("host", "nvidia-persiste", "rc-local.service")]},
            ["nvidia-persiste (pid 4242, rc-local.service)", "Stop"],
        ),
        ({}, {**working_driver(), "driver__smi__gpus": [gpu(mig=True)]}, ["MIG", "-i 01 -mig 0"]),
        ({}, {**working_driver(), "cards": [card(driver="nvidia")] * 2}, ["lists 1 of the 2", "dmesg"]),
    ],
)
def test_refusal(variables, facts, words):
    assert_refused(plan(bare(variables=variables, **facts)), *words)


@pytest.mark.parametrize("variables", [{}, {"gpu_driver_url": INSTALLER}], ids=["defaults", "installer alone"])
@pytest.mark.parametrize(
    ("facts", "steps"),
    [
        ({}, []),
        ({"driver__runfile": False, "packages": installed(nvidia_driver=DRIVER)}, []),
        (NOT_LOADED, ["load"]),
        (
            {"driver__loaded": "550.90.07", "driver__smi": {"gpus": [], "error": "version mismatch"}},
            ["initramfs", "reboot"],
        ),
    ],
    ids=["working", "packaged", "not loaded", "reboot pending"],
)
def test_installed_driver_is_not_upgraded_unless_a_version_is_named(variables, facts, steps):
    layer = plan(serving(variables=variables, **facts))["nvidia_driver"]
    assert (layer["version"], layer["steps"]) == (DRIVER, steps)


@pytest.mark.parametrize(
    ("modules", "steps"), [([(DRIVER, "5.10.0", "installed")], ["prerequisites", "build", "load"]), ([], INSTALL)]
)
def test_module_lost_to_a_kernel_update_is_rebuilt_in_the_same_version(modules, steps):
    lost = {"driver__on_disk": "", "driver__kernels": {KERNEL: kernel_state()}, "driver__dkms": dkms(*modules)}
    layer = plan(serving(**lost, **NOT_LOADED))["nvidia_driver"]
    assert (layer["version"], layer["steps"]) == (DRIVER, steps)


def test_a_leftover_that_breaks_dkms_stops_an_install_and_is_named():
    broken = dkms(error="Could not locate dkms.conf", leftovers=["/var/lib/dkms/nvidia/535.1"])
    assert_refused(plan(bare(driver__dkms=broken)), "dkms status fails", "Delete /var/lib/dkms/nvidia/535.1")


def test_no_reboot_into_a_kernel_without_a_module():
    facts = {"driver__loaded": "550.90.07", "driver__next_boot": NEXT, f"driver__kernels__{NEXT}": kernel_state()}
    consent = {"gpu_allow_reboot": True, "gpu_allow_drain": True}
    assert_refused(plan(serving(variables=consent, **facts, driver__dkms=dkms())), f"reboot into kernel {NEXT}")
    layer = plan(serving(variables=consent, **facts))["nvidia_driver"]
    assert layer["builds"] == [["dkms", "install", f"nvidia/{DRIVER}", "-k", NEXT]]


def test_toolkit_packages_are_no_driver_packages():
    assert plan(serving(variables={"gpu_driver_version": NEW, "gpu_allow_drain": True}))["refusals"] == []


@pytest.mark.parametrize(
    ("bound", "rivals", "freeing"),
    [
        ("nouveau", {"nouveau": 0}, "unload"),
        ("nouveau", {"nouveau": 2}, "reboot"),
        ("NovaCore", {"nova_core": 0}, "unload"),
        ("", {"nouveau": 0}, "unload"),
    ],
)
def test_rival_driver_goes_first(bound, rivals, freeing):
    assert plan(bare(cards=[card(driver=bound)], driver__rivals=rivals))["nvidia_driver"]["steps"] == [
        "blacklist",
        freeing,
        *INSTALL[1:],
    ]


@pytest.mark.parametrize(
    ("users", "changes"), [(0, {}), (2, {}), (2, NOT_LOADED)], ids=["idle", "in use", "in use, with no driver loaded"]
)
def test_nouveau_keeps_a_card_that_is_left_out_through_an_install(users, changes):
    cards = [card(driver="" if changes else "nvidia"), {**card(K80, "nouveau"), "address": "0000:05:00.0"}]
    variables = {"gpu_ignore_cards": ["0000:05:00.0"], "gpu_driver_version": NEW, "gpu_allow_drain": True}
    result = plan(serving(variables=variables, cards=cards, driver__rivals={"nouveau": users}, **changes))
    driver = result["nvidia_driver"]
    assert (result["refusals"], {"install", "unload", "reboot"} & set(driver["steps"])) == ([], {"install"})
    assert "--no-nouveau-check" in driver["flags"]


def test_the_installer_looks_for_a_nouveau_that_was_to_go():
    host = bare(cards=[card(driver="nouveau")], driver__rivals={"nouveau": 2})
    assert "--no-nouveau-check" not in plan(host)["nvidia_driver"]["flags"]


@pytest.mark.parametrize(
    ("variables", "source", "digest"),
    [
        (
            {"gpu_driver_version": DRIVER},
            f"/{DRIVER}/NVIDIA-Linux-x86_64-{DRIVER}.run",
            pins.sha256("NVIDIA-Linux-x86_64-550.163.01.run"),
        ),
        ({"gpu_driver_version": DRIVER, "gpu_driver_file": "patched.run"}, "patched.run", None),
        ({"gpu_driver_url": INSTALLER, "gpu_driver_checksum": "a" * 64}, INSTALLER, "a" * 64),
    ],
)
def test_installer_source(variables, source, digest):
    installer = next(need for need in plan(bare(variables=variables))["needs_files"] if "dest" in need)
    assert (installer.get("url") or installer["file"]).endswith(source)
    assert installer["sha256"] == digest


@pytest.mark.parametrize(
    ("facts", "note"),
    [
        ({"driver__dkms": dkms()}, "DKMS does not have it"),
        ({"driver__next_boot": NEXT, f"driver__kernels__{NEXT}": kernel_state()}, f"install nvidia/{DRIVER} -k {NEXT}"),
        ({"driver__dkms__error": "no dkms.conf"}, "no dkms.conf"),
        (
            {"cards": [card(driver="nvidia"), {**card(driver="vfio-pci"), "address": "0000:af:00.0"}]},
            "af:00.0 is left out",
        ),
        ({"cards": [card("7fff", "nvidia")]}, "newer than our tables"),
    ],
)
def test_oddity_is_a_note_and_no_work(facts, note):
    result = plan(serving(**facts))
    assert note in " ".join(result["notes"])
    assert result["steps"] == result["refusals"] == []


@pytest.mark.parametrize(("record", "steps"), [(our_record(DRIVER), REINSTALL), (our_record(NEW), []), ({}, [])])
def test_a_driver_outside_dkms_is_installed_again_only_if_it_is_ours(record, steps):
    facts = {**working_driver(), "driver__dkms": dkms(), "own_files": record}
    assert plan(bare(**facts))["nvidia_driver"]["steps"] == steps


@pytest.mark.parametrize(("text", "cause"), [("{", "is damaged"), ('{"format": 2}', "from a later release")])
def test_a_record_that_cannot_be_read_is_refused(text, cause):
    assert_refused(plan(bare(own_files=dict.fromkeys(our_record(), text))), "driver.json", cause)


def test_the_kernel_that_boots_next_gets_a_module_too():
    host = bare(driver__next_boot=NEXT, **{f"driver__kernels__{NEXT}": kernel_state(headers=False)})
    layer = plan(host)["nvidia_driver"]
    assert layer["builds"] == [["dkms", "install", "nvidia/580.178.04", "-k", NEXT]]
    assert f"linux-headers-{NEXT}" in layer["prerequisites"]["install"]
    assert layer["initramfs"]["kernels"] == [NEXT, KERNEL]
