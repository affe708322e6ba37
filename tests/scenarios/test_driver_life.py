"""A driver's life on hosts with an NVSwitch, Secure Boot, a desktop, CUDA, packages and a proxy."""

import json

import pytest

from tests.scenarios.harness.hosts import SETTINGS, eventually, loaded, shell

pytestmark = pytest.mark.long

HOSTS = ("hgx", "secure", "desk", "gpu1")
OLD, NEW = "570.211.01", "580.178.04"
KEYS = "gpu_driver_signing_key=/root/mok.key gpu_driver_signing_certificate=/root/mok.der"
MAKE_KEYS = (
    "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=fleet -keyout /root/mok.key -outform DER -out /root/mok.der"
)
# Only the lab's proxy can resolve these names.
BEHIND_PROXY = {
    "gpu_http_proxy": "http://10.213.77.1:8728",
    "gpu_image_registry": "registry.lab.test:8743",
    **{
        name: url.replace("10.213.77.1", "mirror.lab.test") for name, url in SETTINGS.items() if name.endswith("mirror")
    },
}


def test_what_would_break_later_is_refused_first(fleet):
    shell("secure", MAKE_KEYS)
    fleet.servers(
        "hgx gpu_driver_version=470.256.02", "secure", "desk gpu_cuda_toolkits=13.0 gpu_driver_version=" + OLD
    )
    fleet.refuses(HOSTS).says(
        "hgx: apt does not offer nvidia-fabricmanager-470 470.256.02",
        "secure: This kernel loads only signed modules",
        f"desk: Driver {OLD} is too old for CUDA 13.0",
    )
    fleet.servers(f"secure {KEYS}").refuses(["secure"]).says("mokutil --import /root/mok.der")


def test_install(fleet):
    shell("secure", "cp /root/mok.der /etc/lab/mok/")
    (fleet.folder / "host_vars").mkdir()
    (fleet.folder / "host_vars/gpu1.json").write_text(json.dumps({**BEHIND_PROXY, "gpu_driver_method": "nvidia"}))
    fleet.servers("hgx", f"secure {KEYS}", "desk gpu_cuda_toolkits=12.4,12.8.1 gpu_cuda_default=12.4", "gpu1")
    fleet.succeeds(gpu_driver_version=OLD).says(f"install Fabric Manager {OLD}", "from NVIDIA's packages")
    assert [loaded(host) for host in HOSTS] == [OLD] * 4
    assert "fabric" not in shell("desk", "dpkg-query --show")
    assert "release 12.4," in shell("desk", "bash -lc 'nvcc -V'")
    assert "release 12.8," in shell("desk", "/usr/local/cuda-12.8/bin/nvcc -V")
    assert "=> /usr/local/cuda/lib64/" in shell("desk", "ldconfig -p | grep -m1 libcudart.so.12")
    assert "nvidia" not in shell("gpu1", "apt-get -qq update; apt-get --simulate dist-upgrade | grep ^Inst || :")
    fleet.changes_nothing(HOSTS)


def test_a_rebuild_by_dkms_is_signed_too(fleet):
    rebuild = f"dkms remove nvidia/{OLD} -k $(uname -r) && dkms add /usr/src/nvidia-{OLD}; dkms install nvidia/{OLD}"
    shell("secure", f"systemctl stop nvidia-persistenced; modprobe -r nvidia_uvm nvidia; {rebuild}; modprobe nvidia")
    assert loaded("secure") == OLD


def test_an_upgrade_moves_fabric_manager_and_cdi_and_stops_the_desktop_only_with_consent(fleet):
    shell("hgx", "nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml")
    eventually(lambda: "/dev/nvidia0" in shell("desk", "ls -l /proc/$(pidof -x Xorg)/fd", check=False))
    fleet.refuses(HOSTS, gpu_driver_version=NEW).says("desk: The display manager gdm.service holds a card")
    fleet.succeeds(gpu_driver_version=NEW, gpu_allow_display_stop=True)
    assert [loaded(host) for host in HOSTS] == [NEW] * 4
    assert NEW in shell("hgx", "systemctl is-active nvidia-fabricmanager && nv-fabricmanager --version")
    assert OLD not in shell("hgx", "cat /etc/cdi/nvidia.yaml")
    assert shell("desk", "systemctl is-active gdm") == "active\n"


def test_another_method_takes_over_only_when_asked(fleet):
    change = {"gpu_driver_method": "runfile", "gpu_driver_version": OLD}
    fleet.refuses(["gpu1"], "--limit", "gpu1", **change).says("would mix the two", "gpu_driver_takeover=true")
    fleet.succeeds("--limit", "gpu1", gpu_driver_takeover=True, **change)
    assert loaded("gpu1") == OLD
    assert NEW not in shell("gpu1", "dpkg-query --show; dkms status")


def test_absent_removes_what_was_installed(fleet):
    removal = {"gpu_driver_state": "absent", "gpu_allow_display_stop": True}
    fleet.succeeds(**removal)
    for host in HOSTS:
        assert "nvidia" not in shell(host, "lsmod; dkms status; ls /var/cache/gpufleet /etc/systemd/system/*.service")
        ours = shell(host, "find /etc -name '*gpufleet*' -printf '%f\\n'").split()
        assert [name for name in ours if "toolkit" not in name and "cuda" not in name and "proxy" not in name] == []
    assert "fabricmanager" not in shell("hgx", "dpkg-query --show")
    fleet.changes_nothing(HOSTS, **removal)
