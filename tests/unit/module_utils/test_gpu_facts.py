"""Cards and driver, read from a fake root."""

import time

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import cards
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts import gpu, kernels

VERSION = "/proc/driver/nvidia/version"
CLOSED = (
    "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.163.01  Tue Apr  8 12:41:17 UTC 2025\nGCC version: 12.2.0\n"
)
OPEN = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  570.86  Release Build  (builder@host)\n"
UID = "0b1f6d2e-7c3a-4f5b-9d8e-1a2b3c4d5e6f"


def driver(host, timeout=10):
    return gpu.driver(host.machine, "6.1.0", timeout)


def test_only_nvidias_display_classes_are_cards(host):
    host.pci("01", "2684", "0x030000", driver="nouveau")
    host.pci("02", "22ba", "0x040300")
    host.pci("03", "20b0")
    host.pci("04", "1af1", "0x068000")
    host.pci("05", "2000", "0x030000", vendor="0x1a03")
    found = gpu.pci(host.machine)
    assert found["nvswitches"] == 1
    assert [(card["address"], card["model"], card["architecture"], card["driver"]) for card in found["cards"]] == [
        ("0000:01:00.0", "GeForce RTX 4090", "Ada", "nouveau"),
        ("0000:03:00.0", "A100", "Ampere", ""),
    ]


@pytest.mark.parametrize(
    ("device", "model"), [("2504", "GeForce RTX 3060"), ("2505", "GA106"), ("7fff", "NVIDIA 10de:7fff")]
)
def test_model_from_the_hosts_list(device, model):
    ids = "#\n10de  NVIDIA\n\t2504  GA106 [GeForce RTX 3060]\n\t\t1043 0001  Board\n"
    ids += "# note\n\t2505  GA106\n10df  Other\n\t7fff  No\n"
    assert cards.model(device, ids) == model


def test_bare_host_never_runs_nvidia_smi(host):
    host.program("nvidia-smi")
    facts = driver(host)
    assert [facts[key] for key in ("loaded", "on_disk", "library")] == ["", "", ""]
    assert (facts["dkms"], host.calls()) == ({"modules": [], "error": "", "leftovers": []}, [])


@pytest.mark.parametrize(("text", "loaded"), [(CLOSED, "550.163.01"), (OPEN, "570.86")])
def test_three_versions_are_read_apart(host, text, loaded):
    host.write(VERSION, text)
    host.program("modinfo", '[ "$3" = nvidia-current ] && echo 575.57.08')
    host.program(
        "ldconfig",
        prints="\tlibnvidia-ml.so.1 (libc6) => /lib32/x\n\tlibnvidia-ml.so.1 (libc6,x86-64) => /lib/ml.so.1\n",
    )
    host.path("/lib/ml.so.1").symlink_to(host.write("/lib/libnvidia-ml.so.580.65.06", ""))
    facts = driver(host)
    assert (facts["loaded"], facts["on_disk"], facts["library"]) == (loaded, "575.57.08", "580.65.06")


@pytest.mark.parametrize(
    ("line", "modules"),
    [
        ("nvidia/550.163.01, 6.1.0, x86_64: installed", [("550.163.01", "6.1.0", "installed")]),
        ("nvidia, 470.256.02, 5.4.0-1, x86_64: installed (WARNING! Diff)", [("470.256.02", "5.4.0-1", "installed")]),
        (
            "nvidia-current/535.1: added\nnvidia/550.1, 6.1.0, x86_64: built",
            [("535.1", "", "added"), ("550.1", "6.1.0", "built")],
        ),
        ("zfs/2.1.11, 6.1.0, x86_64: installed\nnvidia-fs/2.17.5: added", []),
    ],
)
def test_dkms_forms(host, line, modules):
    host.program("dkms", prints=line + "\n")
    assert [tuple(module.values())[1:] for module in driver(host)["dkms"]["modules"]] == modules


def test_failing_dkms_is_a_finding(host):
    host.program("dkms", "echo 'Could not locate dkms.conf' >&2; exit 4")
    host.path("/var/lib/dkms/nvidia/535.1/source").symlink_to("/gone")
    host.write("/var/lib/dkms/nvidia/550.1/source/dkms.conf", "")
    found = driver(host)["dkms"]
    assert (found["error"], found["leftovers"]) == ("Could not locate dkms.conf", ["/var/lib/dkms/nvidia/535.1"])


@pytest.mark.parametrize(("default", "expected"), [("", "6.1.10"), ("/boot/vmlinuz-6.1.9\n", "6.1.9")])
def test_the_next_boot_is_grubbys_default_or_the_newest_kernel(host, default, expected):
    for release in ("6.1.9", "6.1.10", "0-rescue-99999"):
        host.write(f"/boot/vmlinuz-{release}", "")
    host.program("grubby", prints=default)
    assert driver(host)["next_boot"] == expected


@pytest.mark.parametrize(
    ("default", "expected"),
    [("0", "6.1.10"), ("${saved_entry}", "6.1.1"), ("Advanced options>Debian, with Linux 6.1.9", "6.1.9")],
)
def test_a_kernel_that_is_pinned_in_grub_boots_next(host, default, expected):
    for release in ("6.1.1", "6.1.9", "6.1.10"):
        host.write(f"/boot/vmlinuz-{release}", "")
    host.write("/boot/grub/grub.cfg", f'   set default="${{next_entry}}"\nelse\n   set default="{default}"\n')
    host.write("/boot/grub/grubenv", "saved_entry=gnulinux-advanced-a>gnulinux-6.1.1-advanced-a\n####")
    assert driver(host)["next_boot"] == expected


@pytest.mark.parametrize(("answer", "enrolled"), [("is already enrolled", True), ("is not enrolled", False)])
def test_mokutils_words_count_and_not_its_exit_code(host, answer, enrolled):
    for name in ("/key", "/cert"):
        host.write(name, "0")
    host.program("mokutil", "exit 1", prints=f"/cert {answer}\n")
    assert kernels.signing(host.machine, "/key", "/cert")["enrolled"] is enrolled
    assert kernels.signing(host.machine, "/gone", "/cert")["missing"] == ["/gone"]


@pytest.mark.parametrize(("device", "managed"), [("2901", True), ("2330", False)])
def test_blackwells_switches_are_found_behind_their_bridges(host, device, managed):
    host.pci("01", device)
    for slot in ("02", "03"):
        host.pci(slot, "1021", "0x020700", vendor="0x15b3")
    host.path("/sys/bus/pci/devices/0000:02:00.0/vpd").symlink_to("/proc/self/mem")  # a read of it fails with EIO
    host.write("/sys/bus/pci/devices/0000:03:00.0/vpd", b"\x82SMDL=SW_MNG\xff")
    assert gpu.pci(host.machine)["switch_bridges"] is managed


@pytest.mark.parametrize(
    ("script", "memory", "error"),
    [
        ("echo 'GPU-1, T4, 15360, 550.1, 01'; echo 'GPU-2, GB10, [N/A], 550.1, 02'", [15360, 0], ""),
        ("echo 'Driver/library version mismatch'; exit 18", [], "Driver/library version mismatch"),
        ("exit 9", [], "it exited with 9"),
    ],
)
def test_nvidia_smi(host, script, memory, error):
    host.write(VERSION, CLOSED)
    host.program("nvidia-smi", script)
    smi = driver(host)["smi"]
    assert ([card["memory_mib"] for card in smi["gpus"]], smi["error"]) == (memory, error)


@pytest.mark.parametrize(("loaded", "asked"), [("550.163.01", True), ("440.33.01", False)])
def test_mig_mode_is_asked_of_drivers_that_know_it(host, loaded, asked):
    host.write(VERSION, CLOSED.replace("550.163.01", loaded))
    host.program("nvidia-smi", 'printf "GPU-1, A100, 40960, 1, 01"; case $1 in *mig.mode*) echo ", Enabled";; esac')
    assert [card["mig"] for card in driver(host)["smi"]["gpus"]] == [asked]


@pytest.mark.parametrize(
    ("cgroup", "pod", "unit"),
    [
        ("kubepods.slice/kubepods-pod" + UID.replace("-", "_") + ".slice/cri-containerd-1.scope", UID, ""),
        (f"kubepods/besteffort/pod{UID}/1", UID, ""),
        ("system.slice/nvidia-persistenced.service", "", "nvidia-persistenced.service"),
    ],
)
def test_a_holders_pod_and_unit(host, cgroup, pod, unit):
    host.write(VERSION, CLOSED)
    host.write("/proc/7/cgroup", f"0::/{cgroup}\n")
    host.path("/proc/7/fd/3").symlink_to("/dev/nvidia0")
    assert [(item["pod"], item["unit"]) for item in driver(host)["holders"]] == [(pod, unit)]


@pytest.mark.parametrize(("mounted", "found"), [("/dev/nvidiactl", True), ("/dev/shm", False)])
def test_an_idle_gpu_container_is_seen(host, mounted, found):
    host.write(VERSION, CLOSED)
    for pid in (1, 7):
        host.path(f"/proc/{pid}/ns/mnt").symlink_to(f"mnt:[{pid}]")
    host.write("/proc/7/mountinfo", f"90 80 0:5 /x {mounted} ro - devtmpfs udev rw\n")
    assert driver(host)["in_containers"] is found


def test_hanging_nvidia_smi_is_given_up(host):
    host.write(VERSION, CLOSED)
    host.program("nvidia-smi", "sleep 30")
    start = time.monotonic()
    assert driver(host, 0.2)["smi"]["error"] == "nvidia-smi gave no answer in 0.2 s"
    assert time.monotonic() - start < 10


def test_holders_rivals_and_compiler(host):
    host.write(VERSION, CLOSED)
    host.write("/sys/module/nouveau/refcnt", "2\n")
    host.write("/boot/config-6.1.0", 'CONFIG_CC_VERSION_TEXT="x86_64-linux-gnu-gcc-12 (Ubuntu 12.3.0) 12.3.0"\n')
    for pid, cgroup, device in (
        (7, "kubepods.slice", "nvidia0"),
        (8, "docker-1.scope", "nvidiactl"),
        (9, "a", "null"),
        (10, "docker.service", "nvidia1"),
    ):
        host.write(f"/proc/{pid}/cgroup", f"0::/{cgroup}\n")
        host.path(f"/proc/{pid}/fd/3").symlink_to(f"/dev/{device}")
    facts = driver(host)
    assert [(item["pid"], item["place"]) for item in facts["holders"]] == [(7, "pod"), (8, "container"), (10, "host")]
    assert (facts["rivals"], facts["kernels"]["6.1.0"]["compiler"]) == ({"nouveau": 2}, "gcc-12")


def test_other_makers_cards(host):
    host.pci("01", "74a1", "0x120000", vendor="0x1002", driver="amdgpu")
    host.write("/sys/bus/pci/devices/0000:01:00.0/current_compute_partition", "CPX\n")
    host.pci("02", "56c0", "0x038000", vendor="0x8086")
    host.write("/sys/bus/pci/devices/0000:02:00.0/sriov_numvfs", "4\n")
    host.pci("03", "7d1d", "0x120000", vendor="0x8086")  # an NPU
    host.pci("04", "ab28", "0x040300", vendor="0x1002")
    found = gpu.pci(host.machine)
    assert found["cards"] == []
    assert [
        (each["vendor"], each["driver"], each["partition"], each["functions"]) for each in found["other_cards"]
    ] == [
        ("1002", "amdgpu", "CPX", 0),
        ("8086", "", "", 4),
    ]


def test_the_instances_of_cards_in_mig_mode(host):
    host.write(VERSION, CLOSED)
    host.write("/query", "".join(f"GPU-{n}, A100, 40960, 550.163.01, 0{n}, Enabled\n" for n in range(3)))
    host.write(
        "/table",
        "| GPU   Name          Profile  Instance   Placement    |\n"
        "|   0  MIG 3g.20gb       9        1          4:4     |\n"
        "|   2  MIG 1g.5gb+me    20        7          0:1     |\n"
        "|   2  MIG 2g.10gb      14        3          2:2     |\n",
    )
    heads = [f"GPU {n}: A100 (UUID: GPU-{n})\n" for n in range(3)]
    host.write("/list", "".join([heads[0], "  MIG 1c.3g.20gb  Device  0: (UUID: MIG-a)\n", *heads[1:]]))
    host.program("nvidia-smi", 'case "$1" in mig) cat table;; -L) cat list;; *) cat query;; esac')
    assert [(each["instances"], each["devices"]) for each in driver(host)["smi"]["gpus"]] == [
        (["3g.20gb"], ["1c.3g.20gb"]),
        ([], []),
        (["1g.5gb+me", "2g.10gb"], []),
    ]
    host.program("nvidia-smi", 'case "$1" in mig) echo Unknown Error; exit 255;; *) cat query;; esac')
    assert driver(host)["smi"]["gpus"][0]["unread"] == "Unknown Error"
