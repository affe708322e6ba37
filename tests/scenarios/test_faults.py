"""The fault matrix: whatever happens, a node serves as before or is closed with the reason, and a new run mends it."""

import itertools
import json
import signal

import pytest

from tests.scenarios import watch
from tests.scenarios.harness.cluster import (
    deploy,
    example_runs,
    get,
    kubectl,
    offers,
    out_of_service,
    protected,
    running,
)
from tests.scenarios.harness.fleet import SABOTEUR
from tests.scenarios.harness.hosts import eventually, loaded, on_host, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1")
INVENTORY = ("cp1", "gpu1 gpu_class=exclusive")
FIRST, OTHER = "580.178.04", "570.211.01"
CONFIG = "/etc/containerd/config.toml"
USERS_FILES = {CONFIG: "# Our own.\nversion = 2\n", "/etc/modprobe.d/ours.conf": "options nvidia NVreg_EnableMSI=0\n"}
SWITCH = {"playbook": "switch_class", "gpu_new_class": "exclusive"}
BACK = {"playbook": "upgrade_driver", "gpu_driver_version": FIRST}


def assert_safe():
    reason = out_of_service("gpu1")
    assert reason != "no reason"
    assert reason or offers("gpu1")
    assert_files_kept()
    return reason


def assert_files_kept():
    for path, text in USERS_FILES.items():
        assert text in shell("gpu1", f"cat {path}")


def kill_at_every_step(fleet, check, *arguments, known="", **keywords):
    """Each run is killed at the first step at which none was killed before, until one gets to the end."""
    kills = fleet.folder / "kills"
    kills.write_text(known)
    while (outcome := fleet.run(*arguments, env={**SABOTEUR, "SABOTEUR_KILLS": str(kills)}, **keywords)).code:
        assert outcome.code == -signal.SIGKILL, kills.read_text() + outcome.output[-5000:]
        check()
    print(kills.read_text())
    assert out_of_service("gpu1") is None
    fleet.changes_nothing(HOSTS, *arguments, **keywords)
    return kills.read_text()


def test_a_first_install_is_killed_at_every_step(fleet):
    for path, text in USERS_FILES.items():
        shell("gpu1", f"mkdir -p $(dirname {path}); cat > {path}", stdin=text)
    kills = kill_at_every_step(fleet, assert_files_kept)
    assert all(step in kills for step in ("during gpufleet.k8s.kubeadm : Run kubeadm init", "Join the", "installer"))
    example_runs("exclusive", "gpu1")
    assert "bootstrap-token" not in kubectl("get", "secrets", "-n", "kube-system")


def test_a_switch_is_killed_at_every_step(fleet):
    deploy("web", "gpu1", 0)
    watch.start()
    kills = kill_at_every_step(fleet, assert_safe, "--limit", "gpu1", playbook="switch_class", gpu_new_class="gpushare")
    events = watch.stop()
    assert all(step in kills for step in ("Take the node out", "Label and taint", "Tell this scheduler"))
    assert watch.plugins_in_turn(events, "gpu1") == ["exclusive", "gpushare"]
    watch.assert_never_open_unproven(events, "gpu1")
    example_runs("gpushare", "gpu1")


def test_an_upgrade_is_killed_at_every_step(fleet):
    # A run that resumes leaves some steps out, so the driver goes back and forth until an upgrade has no new one.
    kills = ""
    for version in itertools.cycle([OTHER, FIRST]):
        known, upgrade = kills, {"playbook": "upgrade_driver", "gpu_driver_version": version}
        kills = kill_at_every_step(fleet, assert_safe, known=known, **upgrade)
        if (kills, version) == (known, OTHER):
            break
    assert all(step in kills for step in ("Stop the services", "Run NVIDIA's installer", "Load the modules"))
    assert (loaded("gpu1"), shell("gpu1", "systemctl is-active nvidia-persistenced")) == (OTHER, "active\n")
    example_runs("gpushare", "gpu1")


def test_a_budget_blocks_the_drain_and_the_node_serves_on(fleet):
    eventually(lambda: running("web"))
    before = running("web")
    with protected("web"):
        fleet.fails(**BACK, gpu_drain_timeout=3).says("a PodDisruptionBudget protects it")
    assert (assert_safe(), running("web"), loaded("gpu1")) == (None, before, OTHER)
    assert "gpufleet/out" not in get("node", "gpu1")["metadata"]["annotations"]


def test_a_full_disk_stops_an_upgrade_before_the_drain(fleet):
    before = running("web")
    shell("gpu1", "mount -t tmpfs -o size=4k full /var/cache/gpufleet")
    outcome = fleet.run(**BACK)
    shell("gpu1", "umount /var/cache/gpufleet")
    outcome.says("No space left on device")
    assert (outcome.code, assert_safe(), running("web"), loaded("gpu1")) == (2, None, before, OTHER)


def cut(host, port, seconds):
    """Have the controller's connections to a port of a lab host reset for a while."""
    rule = f"INPUT -s 10.213.77.1 -p tcp --dport {port} -j REJECT --reject-with tcp-reset"
    script = f"sleep 1; iptables -I {rule}; sleep {seconds}; iptables -D {rule}"
    return on_host(host, "systemd-run", "sh", "-c", script) + "; sleep 2"


def test_the_api_goes_down_in_the_middle_of_a_switch(fleet):
    fault = {
        "SABOTEUR_TASK": "Take the node out of service, as far as the plan needs",
        "SABOTEUR_COMMAND": cut("cp1", 6443, 15),
    }
    fleet.run("--limit", "gpu1", env={**SABOTEUR, **fault}, **SWITCH)
    assert_safe()
    fleet.succeeds("--limit", "gpu1", **SWITCH)
    assert (out_of_service("gpu1"), offers("gpu1")) == (None, {"nvidia.com/gpu": 2})


def test_ssh_is_lost_in_the_middle_of_an_upgrade(fleet):
    fault = {"SABOTEUR_TASK": "Load the modules", "SABOTEUR_COMMAND": cut("gpu1", 22, 12)}
    fleet.fails(env={**SABOTEUR, **fault}, **BACK).says("UNREACHABLE")
    eventually(lambda: shell("gpu1", "echo up", check=False))
    assert "run upgrade_driver.yml again" in assert_safe()
    fleet.succeeds(**BACK)
    assert (out_of_service("gpu1"), loaded("gpu1")) == (None, FIRST)
    assert shell("gpu1", "systemctl is-active nvidia-persistenced") == "active\n"


def test_the_claim_of_a_controller_that_lost_power_expires(fleet):
    metadata = {
        "name": "gpufleet-run-dead",
        "namespace": "kube-system",
        "labels": {"gpufleet/run": "dead"},
        "annotations": {"gpufleet/nodes": json.dumps({"format": 1, "nodes": ["gpu1"]})},
    }
    spec = {"holderIdentity": "laptop", "renewTime": "2999-01-01T00:00:00.000000Z"}
    lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec}
    kubectl("create", "-f", "-", stdin=json.dumps(lease))
    fleet.succeeds(gpu_node_labels="team=ml")
    assert get("leases", "-A", "-l", "gpufleet/run")["items"] == []
