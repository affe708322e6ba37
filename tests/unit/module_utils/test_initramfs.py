"""Rebuilding an initramfs."""

import contextlib

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import initramfs
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import HostError

TOOLS = [
    ("update-initramfs", "lsinitramfs", ["lsinitramfs /boot/initrd.img-6.1", "update-initramfs -u -k 6.1"]),
    ("dracut", "lsinitrd", ["lsinitrd --kver 6.1", "dracut --force --kver 6.1"]),
]
OTHERS = ("typec_nvidia.ko", "nvidiafb.ko.xz", "i2c-nvidia-gpu.ko", "nvidia-wmi-ec-backlight.ko", "nvidia/gsp.bin")


@pytest.mark.parametrize(("tool", "lister", "calls"), TOOLS)
@pytest.mark.parametrize("name", ["nvidia.ko", "nvidia.ko.xz", "nvidia.ko.zst", "nvidia-current-open.ko"])
def test_an_image_with_the_driver_is_rebuilt(host, tool, lister, calls, name):
    host.program(tool)
    host.program(lister, prints=f"usr/lib/modules/6.1/extra/{name}\nusr/sbin\n")
    assert (initramfs.rebuild(host.machine, tool, ["6.1"], only_with_driver=True), host.calls()) == (["6.1"], calls)


@pytest.mark.parametrize(("only_with_driver", "rebuilt"), [(True, []), (False, ["6.1"])])
def test_the_kernels_own_modules_for_nvidias_hardware_are_not_the_driver(host, only_with_driver, rebuilt):
    host.program("dracut")
    host.program("lsinitrd", prints="".join(f"usr/lib/{name}\n" for name in OTHERS))
    assert initramfs.rebuild(host.machine, "dracut", ["6.1"], only_with_driver) == rebuilt


def test_an_image_that_can_not_be_listed_is_rebuilt_and_a_failure_is_told(host):
    host.program("dracut", "exit 1", prints="No space left on device")
    with pytest.raises(HostError, match="No space left"):
        initramfs.rebuild(host.machine, "dracut", ["6.1"], only_with_driver=True)


@pytest.mark.parametrize(("script", "left"), [('echo new > "$4"', "new\n"), ('echo ne > "$4"; exit 1', "old\n")])
def test_dracut_never_writes_over_the_image_that_boots(host, script, left):
    host.write("/boot/initramfs-6.1.img", "old\n")
    host.program("dracut", script)
    with contextlib.suppress(HostError):
        initramfs.rebuild(host.machine, "dracut", ["6.1"], only_with_driver=False)
    assert [host.machine.read(path) for path in host.machine.glob("/boot/*")] == [left]
