"""Reading adapters, their ports and the PCI switches above them."""

import struct

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts import rdma
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import Result
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.facts import Rdma

from tests.unit.hosts import B200, KERNEL, card, typed
from tests.unit.server import Server

PCI = "/sys/bus/pci/devices"
ROOT_PORT, SWITCH_PORT, ADAPTER = "0000:15:01.0", "0000:17:00.0", "0000:19:00.0"


def config_space(*capabilities):
    """Each is its id, its control word, and the next one's offset. They lie 0x40 apart."""
    entries = (
        struct.pack("<IHH", kind | 1 << 16 | after << 20, 0x5F, control) for kind, control, after in capabilities
    )
    return bytes(0x100) + b"".join(each.ljust(0x40, b"\0") for each in entries)


@pytest.fixture
def server(tmp_path):
    made, real = Server(tmp_path), f"/sys/devices/pci0000:15/{ROOT_PORT}/{SWITCH_PORT}/{ADAPTER}"
    port = {"state": "4: ACTIVE", "phys_state": "5: LinkUp", "rate": "2.5 Gb/sec (1X SDR)", "link_layer": "InfiniBand"}
    files = {"vendor": "0x15b3", "device": "0x1021", "class": "0x020700"}
    files |= {f"infiniband/mlx5_0/ports/1/{name}": text for name, text in port.items()}
    files |= {"infiniband_verbs/uverbs3/dev": "231:195", "infiniband_mad/umad3/dev": "231:3"}
    made.write({f"{real}/{name}": text + "\n" for name, text in files.items()})
    made.disk.path(f"{PCI}/{ADAPTER}").symlink_to(made.disk.path(real))
    return made


def read(server, device="2330"):
    return typed(rdma.read(server, [card(device)], KERNEL), Rdma | None)


def test_an_adapter_and_its_port(server):
    (adapter,) = read(server)["adapters"]
    assert (adapter["verbs"], adapter["has_umad"], read(server)["connection_manager"]) == (["uverbs3"], True, False)
    port = {"name": "mlx5_0/1", "state": "ACTIVE", "physical_state": "LinkUp", "link_layer": "InfiniBand"}
    assert adapter["ports"] == [{**port, "gigabits": 2.5}]


def test_what_pods_have_no_use_for_is_no_adapter(tmp_path):
    server = Server(tmp_path).pci("101e", kind="0x020700", vendor="0x15b3")
    server.disk.path(f"{PCI}/0000:01:00.0/physfn").symlink_to("../0000:00:00.0")
    server.pci("1021", kind="0x020700", vendor="0x15b3", driver="vfio-pci").pci(
        "1979", kind="0x060400", vendor="0x15b3"
    )
    server.pci("1021", kind="0x020700", vendor="0x15b3", vpd="SMDL=SW_MNG").pci(
        "1572", kind="0x020000", vendor="0x8086"
    )
    assert read(server, B200) is None


@pytest.mark.parametrize(
    ("space", "redirects"),
    [
        (config_space((0x01, 0, 0x140), (0x0D, 0x1D, 0)), True),
        (config_space((0x01, 0, 0x140), (0x0D, 0, 0)), False),
        (config_space((0x01, 0x1D, 0x100)), False),  # a list that goes round
        (bytes(0x40), False),  # all that a reader without privilege gets
        (b"\xff" * 0x1000, False),  # a device that has gone
    ],
    ids=["on", "off", "loop", "short", "gone"],
)
def test_acs_counts_on_a_switch_and_not_on_a_root_port(server, space, redirects):
    server.write({f"{PCI}/{SWITCH_PORT}/config": space, f"{PCI}/{ROOT_PORT}/config": config_space((0x0D, 0x1D, 0))})
    assert read(server)["redirecting"] == [SWITCH_PORT] * redirects


@pytest.mark.parametrize(("kind", "translated"), [("DMA", True), ("DMA-FQ", True), ("identity", False)])
def test_the_iommu(server, kind, translated):
    assert read(server.write({f"{PCI}/{ADAPTER}/iommu_group/type": kind + "\n"}))["translated"] == translated


def test_whether_nvidia_peermem_can_work(server):
    server.commands |= {"grep": Result(1, "", ""), "modinfo -F depends nvidia_peermem": "\n"}
    assert (read(server)["peer_memory"], read(server)["peermem_linked"]) == (False, False)
    server.commands |= {"grep": "", "modinfo -F depends nvidia_peermem": "nvidia,ib_uverbs\n"}
    assert (read(server)["peer_memory"], read(server)["peermem_linked"]) == (True, True)
