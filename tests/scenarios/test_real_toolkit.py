"""NVIDIA's own nvidia-container-runtime, nvidia-ctk and CDI hook, on containerd 2."""

import pytest

from tests.scenarios.harness.cluster import IMAGE, cards_seen
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import SETTINGS, lab, loaded, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1", "volc1")
REAL = {"gpu_toolkit_mirror": SETTINGS["gpu_toolkit_mirror"] + "-real", "gpu_containerd_source": "docker"}
CONFIG, SPEC = "/etc/nvidia-container-runtime/config.toml", "/etc/cdi/nvidia.yaml"
OLDER = {"gpu_driver_version": "570.211.01"}


def test_a_node_computes_and_a_pod_gets_only_the_card_that_it_asked_for(fleet):
    lab("real-toolkit")
    fleet.inventory("cp1", "gpu1 gpu_class=exclusive").succeeds(**REAL).says(COMPUTED)
    assert shell("gpu1", "head -c4 /usr/bin/nvidia-container-runtime").endswith("ELF")
    assert (cards_seen("gpu1"), cards_seen("gpu1", runtimeClassName="nvidia")) == (0, 0)
    assert cards_seen("gpu1", {"nvidia.com/gpu": 1}) == 1
    fleet.changes_nothing(["gpu1"], **REAL)


def test_a_server_without_kubernetes_computes_in_a_container(fleet):
    fleet.servers("volc1").succeeds(**REAL).says("a container under containerd saw 1 card(s)")


def run(*words):
    flags = "--runc-binary=/usr/bin/nvidia-container-runtime --env=NVIDIA_VISIBLE_DEVICES=all"
    return shell("volc1", f"ctr run {flags} {' '.join(words)} 2>&1", check=False)


def test_an_idle_container_is_seen_although_it_has_no_device_mounted(fleet):
    shell("volc1", f"ctr images pull {IMAGE}")
    run("--detach --null-io", IMAGE, "idle sleep 600")
    mounts = shell("volc1", "ctr tasks exec --exec-id=look idle cat /proc/1/mountinfo")
    assert ("libnvidia-ml.so" in mounts, "/dev/nvidiactl" in mounts) == (True, False)
    fleet.refuses(["volc1"], **REAL, **OLDER).says("gpu_allow_drain=true")
    shell("volc1", "ctr tasks delete --force idle; ctr containers delete idle")


def test_what_we_call_a_setting_that_stops_containers_does(fleet):
    good = shell("volc1", f"cat {CONFIG}")
    for setting, complaint in (
        ('[nvidia-container-runtime]\nmode = "cdi"', "unresolvable CDI devices"),
        ('[nvidia-container-runtime]\nmode = "Legacy"', "invalid mode"),
        ('[nvidia-container-cli]\nroot = "/run/nvidia/driver"', "failed"),
        ('[nvidia-container-cli]\nldconfig = "/sbin/ldconfig"', ""),
    ):
        shell("volc1", f"cat > {CONFIG}", stdin=setting)
        output = run("--rm", IMAGE, "trial nvidia-smi -L")
        assert (complaint in output, "GPU-" in output) == (True, False), output
    shell("volc1", f"cat > {CONFIG}", stdin=good)


def test_a_cdi_spec_is_made_anew_for_another_driver_and_serves_the_proof(fleet):
    shell("volc1", f"nvidia-ctk cdi generate --output={SPEC}")
    shell("volc1", "nvidia-ctk config --in-place --set nvidia-container-runtime.mode=cdi")
    fleet.succeeds(**REAL, **OLDER).says(f"regenerate {SPEC}", "saw 1 card(s)")
    spec = shell("volc1", f"cat {SPEC}")
    assert (loaded("volc1"), "libcuda.so.570.211.01" in spec, "580.178.04" in spec) == ("570.211.01", True, False)
    fleet.changes_nothing(["volc1"], **REAL, **OLDER)
