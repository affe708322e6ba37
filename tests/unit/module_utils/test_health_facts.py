"""Reading nvidia-smi's reports and the kernel's log, and resetting cards. The texts are our own."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import resetting
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts import health, kernel_log
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import HostError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.facts import Health

from tests.unit.hosts import ADDRESS, card_health, gpu, typed

SOUND = """
==============NVSMI LOG==============

Attached GPUs                             : 1
GPU 00000000:3B:00.0
    MIG Mode
        Pending                           : Disabled
    Serial Number                         : 1320000000001
    GPU UUID                              : GPU-1
    VBIOS Version                         : 90.04
    Platform Info
        Chassis Serial Number             : 77
    GPU Reset Status
        Reset Required                    : Requested functionality has been deprecated
    PCI
        GPU Link Info
            PCIe Generation
                Current                   : 1
            Link Width
                Max                       : 16x
                Current                   : 16x
    Clocks Event Reasons
        SW Power Cap                      : Active
        HW Slowdown                       : Not Active
            HW Power Brake Slowdown       : Not Active
    Clocks Event Reasons Counters
        HW Thermal Slowdown               : 9000 us
    ECC Errors
        Volatile
            DRAM Correctable              : 7
            DRAM Uncorrectable            : N/A
        Aggregate
            DRAM Uncorrectable            : 3
    Retired Pages
        Pending Page Blacklist            : N/A
    Remapped Rows                         : N/A
    Fabric
        State                             : N/A
"""
XID = "[{:12.6f}] NVRM: Xid (PCI:0000:3b:00): {}\n"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([], {}),
        (["GPU Recovery Action : Drain and Reset"], {"recovery_action": "Drain and Reset"}),
        (["GPU Reset Status", "  Reset Required : Yes"], {"recovery_action": "Reset"}),
        (["ECC Errors", "  Volatile", "    SRAM Uncorrectable SEC-DED : 2"], {"uncorrectable_errors": 2}),
        (
            ["ECC Errors", "  Volatile", "    Double Bit", "      L2 Cache : 2", "      Total : 2"],
            {"uncorrectable_errors": 2},
        ),
        (["ECC Errors", "  Aggregate", "    SRAM Threshold Exceeded : Yes"], {"sram_worn": True}),
        (
            ["ECC Errors", "  TPC Repair Pending : Yes", "  Unrepairable Memory : Yes"],
            {"repair_pending": True, "unrepairable": True},
        ),
        (
            ["Remapped Rows", "  Uncorrectable Error : 4", "  Pending : Yes"],
            {"remapped_rows": 4, "remap_pending": True},
        ),
        (["Remapped Rows", "  Remapping Failure Occurred : Yes"], {"remap_failed": True}),
        (
            ["Retired Pages", "  Single Bit ECC : 60", "  Double Bit ECC : 3", "  Pending : Yes"],
            {"retired_pages": 63, "retirement_pending": True},
        ),
        (
            ["Clocks Throttle Reasons", "  HW Slowdown : Active", "    HW Thermal Slowdown : Active"],
            {"slowdowns": ["HW Slowdown", "HW Thermal Slowdown"]},
        ),
        (["Fabric", "  Health", "    Bandwidth : Degraded"], {"fabric": {"Health/Bandwidth": "Degraded"}}),
        (["WARNING: infoROM is corrupted at gpu 0000:3B:00.0"], {"inforom_corrupt": True}),
    ],
)
def test_the_report(lines, expected):
    assert health.cards(SOUND + "".join(f"    {line}\n" for line in lines)) == {ADDRESS: card_health(**expected)}


def test_links_are_counted_only_where_a_card_has_any():
    answers = [
        "\t Link 0: 26.562 GB/s\n\t Link 1: <inactive>\n\t Link 2: 25 GB/s",
        "NVML: Unable to retrieve Nvlink information as all links are inActive",
        "Device does not have or support Nvlink",
        "Nvlink queries are not supported for Devices in MIG mode",
    ]
    status = "".join(f"GPU {index}: A (UUID: GPU-{index})\n{text}\n" for index, text in enumerate(answers))
    assert health.active_links(status) == {"GPU-0": 2, "GPU-1": 0}


def summary(*logs, resets=None):
    return [(e["kind"], e["code"], e["fatal"], e["count"], e["stale"]) for e in kernel_log.events(logs, resets or {})]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("[    5.1] NVRM: Xid (PCI:0000:3b:00): 119, pid=1, name=a, Timeout", ("Xid", 119, False)),
        ("[    5.1] NVRM: Xid (0000:3b:00): 14, Channel 00000001", ("Xid", 14, False)),
        ("[    5.1] gpu-7.example kernel: NVRM: Xid (PCI:0000:3b:00): 48, pid=1", ("Xid", 48, False)),
        ("[    5.1] [  T412] NVRM: Xid (PCI:0000:3b:00): 48, pid=1", ("Xid", 48, False)),
        ("[    5.1] NVRM: Xid (PCI:0000:3b:00): 149, NETIR Fatal   XC0 i0 Link 01", ("Xid", 149, True)),
        ("[    5.1] NVRM: Xid (PCI:0000:3b:00): 145, pid=1, name=Fatal XC0, RLW Nonfatal XC1 i0", ("Xid", 145, False)),
        ("[    5.1] NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.", ("Xid", 79, False)),
        ("[    5.1] nvidia-nvswitch0: SXid (PCI:0000:c1:00.0): 20034, Fatal, Link 30", ("SXid", 20034, True)),
        ("[    5.1] nvidia-nvswitch3: SXid (PCI:0000:c1:00.0): 12028, Non-fatal, Link 32", ("SXid", 12028, False)),
        ('[    5.1] audit: name="/tmp/[ 1.0] NVRM: Xid (PCI:0000:3b:00): 79, "', None),
        ("[    5.1] NVRM: Xid (PCI:0000:3b:00): x, damaged", None),
    ],
)
def test_a_line_of_the_log(line, expected):
    assert [each[:3] for each in summary(line)] == ([expected] if expected else [])


def test_the_buffer_and_the_journal_make_up_for_each_other_and_count_nothing_twice():
    old, new = XID.format(1, "48, a"), XID.format(2, "13, a") + XID.format(3, "13, b")
    assert summary(new, old + new) == [("Xid", 48, False, 1, False), ("Xid", 13, False, 2, False)]


@pytest.mark.parametrize(
    "since",
    [
        "[ 2.0] NVRM: loading NVIDIA UNIX Open Kernel Module\n",
        XID.format(2, "154, changed from 0x1 (Reset) to 0x0 (None)"),
    ],
)
def test_an_error_is_stale_once_the_driver_has_started_afresh_until_it_comes_back(since):
    log = XID.format(1, "119, a") + since
    assert ("Xid", 119, False, 1, True) in summary(log)
    assert ("Xid", 119, False, 2, False) in summary(log + XID.format(3, "119, b"))


def test_a_job_cannot_name_itself_so_as_to_steer_a_terminal():
    assert kernel_log.events([XID.format(1, "13, name=\x1b[2J")], {})[0]["line"].endswith("name=?[2J")


@pytest.fixture
def sick(host):
    host.pci("3b", "1eb8")
    host.pci("3c", "1eb8")
    host.write("/log", XID.format(1, "119, a"))
    host.program("dmesg", "cat log")
    host.program("systemctl")
    host.program("nvidia-smi", prints=SOUND)
    return host


def read(host, gpus=(1,)):
    return typed(health.read(host.machine, {"smi": {"gpus": [gpu() for __ in gpus], "error": "it hangs"}}, 10), Health)


def test_what_cannot_be_read_says_so_and_the_rest_is_read(sick):
    assert (read(sick)["unread"], read(sick)["log_unread"], list(read(sick)["cards"])) == ("", "", [ADDRESS])
    before = len(sick.calls())
    assert (read(sick, gpus=())["unread"], sick.calls()[before:]) == ("it hangs", ["dmesg "])
    sick.program("nvidia-smi", "exit 15", prints="GPU is lost")
    sick.program("dmesg", "exit 1", prints="Operation not permitted")
    assert (read(sick)["unread"], read(sick)["log_unread"]) == ("GPU is lost", "Operation not permitted")


def test_a_reset_ends_what_was_logged_before_it_and_no_later_line(sick):
    resetting.reset(sick.machine, [ADDRESS], ["nvidia-dcgm", "nvidia-persistenced"])
    assert [call for call in sick.calls() if call != "dmesg "] == [
        "systemctl stop -- nvidia-dcgm",
        "systemctl stop -- nvidia-persistenced",
        f"nvidia-smi --gpu-reset -i {ADDRESS}",
        "systemctl start -- nvidia-persistenced",
        "systemctl start -- nvidia-dcgm",
    ]
    assert read(sick)["events"][0]["stale"]
    sick.write(kernel_log.RESETS, "{")
    assert not read(sick)["events"][0]["stale"]
    resetting.reset(sick.machine, [ADDRESS, "0000:3c:00.0"], [])
    sick.write("/log", XID.format(1, "119, a") + XID.format(2, "119, b"))
    assert "nvidia-smi --gpu-reset" in sick.calls() and not read(sick)["events"][0]["stale"]


def test_a_reset_that_fails_starts_the_services_again_and_ends_nothing(sick):
    sick.program("nvidia-smi", "exit 255", prints="In use by another client")
    with pytest.raises(HostError, match="The reset failed: In use by another client"):
        resetting.reset(sick.machine, [ADDRESS], ["nvidia-persistenced"])
    assert sick.calls()[-1] == "systemctl start -- nvidia-persistenced" and not read(sick)["events"][0]["stale"]
