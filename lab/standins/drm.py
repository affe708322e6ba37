"""The cards that the kernel's own drivers bind at boot."""

from pathlib import Path

from lab.standins import kernel


def bind() -> None:
    """Show each card on the PCI bus, with its driver and its device files."""
    for number, card in enumerate(kernel.profile()["others"]):
        slot = f"0000:{0x8A + number:02x}:00.0"
        folder = kernel.PCI / "devices" / slot
        files = (f"card{number}", f"renderD{128 + number}")
        Path("/dev/dri").mkdir(exist_ok=True)
        for name in files:
            (folder / "drm" / name).mkdir(parents=True)
            kernel.make_device(f"dri/{name}")
        for name in ("vendor", "device", "class"):
            (folder / name).write_text(card[name] + "\n")
        (kernel.PCI / "drivers" / card["driver"]).mkdir(parents=True, exist_ok=True)
        (kernel.PCI / "drivers" / card["driver"] / slot).symlink_to(f"../../devices/{slot}")
        (folder / "driver").symlink_to(f"../../drivers/{card['driver']}")
        if number == 0:
            (folder / "driver/module").symlink_to(f"../../../../module/{card['driver']}")
        if card["driver"] == "amdgpu":
            kernel.make_device("kfd")
