"""Plans the kernel's part of GPUDirect RDMA: the adapters' modules, and their way to the cards' memory."""

from ...model.errors import FleetError
from ...model.layer import OURS
from ...model.roles import DriverLayer
from ...model.values import numbers
from ..common import rdma
from ..common.host import Host
from ..common.rdma import PEERMEM

_FIRST_WITH_DMA_BUF = (5, 12)
_DO_WITHOUT = "or set gpu_rdma=false."


def kernel_modules(host: Host) -> list[str]:
    """Name the kernel's own modules that RDMA needs here, if it is wanted."""
    if not rdma.is_wanted(host) or not rdma.adapters(host):
        return []
    drivers = {"mlx4_ib" if each["driver"] == "mlx4_core" else "mlx5_ib" for each in rdma.adapters(host)}
    return [*sorted(drivers), "ib_uverbs", "ib_umad", "rdma_ucm"]


def _require_fit(host: Host) -> None:
    if not rdma.adapters(host):
        raise FleetError(
            "RDMA is wanted, but this host has no ConnectX or BlueField adapter (PCI vendor 15b3).",
            f"Check that the adapter is seated, {_DO_WITHOUT}",
        )
    if host.facts["driver"]["root"]:
        raise FleetError(
            "RDMA is wanted, but the driver runs from the GPU Operator's container.",
            f"Move the host to a driver of its own, {_DO_WITHOUT}",
        )
    if models := sorted({card["model"] for card in host.cards if "GeForce" in card["model"]}):
        raise FleetError(f"The {models[0]} has no GPUDirect RDMA, like any GeForce card.", "Set gpu_rdma=false.")
    if host.facts["rdma"]["exclusive"]:
        raise FleetError(
            "RDMA's network namespace mode is exclusive, as for SR-IOV, so pods can't share the adapters.",
            f"Take netns_mode=0 out of ib_core's options and reboot, {_DO_WITHOUT}",
        )


def _why_no_dma_buf(host: Host, layer: DriverLayer) -> str:
    """The open modules drive only Turing and later, and came after CUDA 11.7, so they settle those needs too."""
    kind = layer.data.get("module_type", host.facts["driver"]["module_type"])
    if not kind and not rdma.is_set_up(host):
        raise FleetError(
            "The running kernel has no module of the driver, so it is not known how GPUDirect RDMA can work here.",
            "Run once with gpu_rdma=false, which builds the module, and then again.",
        )
    if (kind != "open") if kind else rdma.uses_peermem(host):
        return "the driver's modules are not the open ones"
    kernel = layer.data["kernel"]
    return f"kernel {kernel} is older than 5.12" if numbers(kernel) < _FIRST_WITH_DMA_BUF else ""


def _require_peermem(host: Host, layer: DriverLayer, why: str) -> None:
    facts = host.facts["rdma"]
    if not facts["peer_memory"]:
        raise FleetError(
            f"GPUDirect RDMA can't use DMA-BUF here, as {why}. Nor can it use nvidia-peermem, which needs the RDMA "
            "modules of DOCA-OFED or MLNX_OFED.",
            f"Use the open modules on kernel 5.12 or later (Turing and later cards), install OFED, {_DO_WITHOUT}",
        )
    if not facts["peermem_linked"] and not layer.has("install", "build"):
        raise FleetError(
            f"GPUDirect RDMA needs nvidia-peermem here, as {why}, but the driver was built before OFED was there.",
            f"Build its modules again, as with dkms build --force and dkms install --force, {_DO_WITHOUT}",
        )


def plan(host: Host, layer: DriverLayer) -> None:
    """Call this once the driver's own steps are planned."""
    if not rdma.is_wanted(host):
        if rdma.is_set_up(host):
            layer.add("remove_rdma", "no longer load the RDMA modules at boot", data={"rdma_file": rdma.MODULES_FILE})
        return
    _require_fit(host)
    if why := _why_no_dma_buf(host, layer):
        _require_peermem(host, layer, why)
    modules = [*kernel_modules(host), *[PEERMEM] * bool(why)]
    unloaded = not rdma.usable(host) or (why and PEERMEM not in host.facts["driver"]["modules"])
    differs = layer.write(host, rdma.MODULES_FILE, "\n".join([f"{OURS}.", *modules, ""]))
    if differs or unloaded or layer.has("install", "reboot"):
        way = f"nvidia-peermem, as {why}" if why else "DMA-BUF"
        text = f"load the RDMA modules, now and at boot, for GPUDirect RDMA by {way}"
        layer.add("rdma", text, data={"rdma_modules": modules})
    layer.notes += rdma.warnings(host)
