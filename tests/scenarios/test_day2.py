"""Status, maintenance, driver upgrades, two runs at once, and reset."""

import json
import time

import pytest

from tests.scenarios import watch
from tests.scenarios.harness.cluster import (
    IMAGE,
    deploy,
    get,
    gpu_pod,
    kubectl,
    offers,
    out_of_service,
    reaches,
    running,
)
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import (
    assert_same,
    boot_id,
    eventually,
    fingerprint,
    loaded,
    no_containers_under,
    shell,
)

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1", "hgx")
INVENTORY = ("cp1", "gpu1 gpu_class=exclusive", "hgx gpu_class=exclusive")
FIRST, OTHER = "580.178.04", "570.211.01"
SCHEDULER = "/etc/kubernetes/manifests/kube-scheduler.yaml"
CONFIG = "/etc/containerd/config.toml"
KUBECTL = "kubectl --kubeconfig=/etc/kubernetes/admin.conf --namespace=kube-system"
PLUGIN, ON_HGX = "daemonset/gpufleet-exclusive", "--selector=gpufleet/plugin --field-selector=spec.nodeName=hgx"
# Each layer's host, the commands that break it, and those that mend it.
FAULTS = {
    "pci": (
        "hgx",
        r"for card in /sys/bus/pci/devices/*/driver; do printf '\377\377\377\377' > ${card%/*}/config; done",
        "rm /sys/bus/pci/devices/*/config",
    ),
    "module": ("hgx", "mv /proc/driver/nvidia/version /proc/driver/", "mv /proc/driver/version /proc/driver/nvidia/"),
    "nvml": (
        "hgx",
        r"printf '#!/bin/sh\nsleep 600\n' | install /dev/stdin /usr/local/bin/nvidia-smi",
        "rm /usr/local/bin/nvidia-smi",
    ),
    "fabric": ("hgx", "systemctl stop nvidia-fabricmanager", "systemctl start nvidia-fabricmanager"),
    "runtime": (
        "hgx",
        f"sed -i.good /default_runtime_name/d {CONFIG}; systemctl restart containerd",
        f"mv {CONFIG}.good {CONFIG}; systemctl restart containerd",
    ),
    "kubelet": ("hgx", "systemctl stop kubelet", "systemctl start kubelet"),
    "plugin": (
        "cp1",
        f"{KUBECTL} set image {PLUGIN} plugin=absent.test/a && {KUBECTL} delete pods {ON_HGX}",
        f"{KUBECTL} rollout undo {PLUGIN} && {KUBECTL} delete pods {ON_HGX}",
    ),
    "scheduler": ("cp1", f"mv {SCHEDULER} /root/", f"mv /root/kube-scheduler.yaml {SCHEDULER}"),
}


def layer(fleet):
    return (fleet.status(gpu_status_timeout=3)[1]["hgx"]["fault"] or {}).get("layer")


def test_status_changes_nothing_and_fails_on_drift_only_if_asked(fleet):
    fleet.succeeds()
    deploy("train", "gpu1", 1)
    before = fingerprint(*HOSTS)
    __, nodes = fleet.status(gpu_status_fail_on_drift=True)
    assert_same(before)
    assert nodes["gpu1"]["driver"] == dict.fromkeys(["loaded", "on_disk", "library"], FIRST)
    assert nodes["gpu1"]["resources"] == {"nvidia.com/gpu": {"expected": 2, "allocatable": 2}}
    assert fleet.status(gpu_driver_version=OTHER)[1]["gpu1"]["state"] == "drift"
    fleet.fails(playbook="status", gpu_driver_version=OTHER, gpu_status_fail_on_drift="yes").says("gpu1 (drift)")


@pytest.mark.parametrize("name", FAULTS)
def test_status_names_the_broken_layer(fleet, name):
    host, breaks, mends = FAULTS[name]
    shell(host, breaks)
    try:
        eventually(lambda: layer(fleet) == name, seconds=60)
    finally:
        shell(host, mends)


def test_status_reports_without_a_host_and_without_the_api(fleet):
    eventually(lambda: layer(fleet) is None)
    (fleet.folder / "host_vars").mkdir()
    (fleet.folder / "host_vars/hgx.yml").write_text("ansible_port: 1\n")
    lost = fleet.status()[1]["hgx"]
    (fleet.folder / "host_vars/hgx.yml").unlink()
    assert (lost["state"], lost["resources"]["nvidia.com/gpu"]["allocatable"]) == ("unknown", 2)
    rule = "INPUT -s 10.213.77.1 -p tcp --dport 6443 -j REJECT --reject-with tcp-reset"
    shell("cp1", f"iptables -I {rule}")
    try:
        outcome, nodes = fleet.status()
    finally:
        shell("cp1", f"iptables -D {rule}")
    outcome.says("does not answer")
    assert (nodes["gpu1"]["state"], nodes["gpu1"]["driver"]["loaded"]) == ("unknown", FIRST)


def maintenance(fleet, node, state, run="succeeds", **variables):
    return getattr(fleet, run)("--limit", node, playbook="maintenance", gpu_maintenance=state, **variables)


def test_maintenance_waits_for_a_job_and_keeps_the_node_out_until_it_is_brought_back(fleet):
    job = {"apiVersion": "v1", "kind": "Pod", **gpu_pod("job", "gpu1", 1)}
    job["spec"]["restartPolicy"] = "Never"
    job["spec"]["containers"][0]["command"] = ["sleep", "20"]
    kubectl("create", "-f", "-", stdin=json.dumps(job))
    maintenance(fleet, "gpu1", "out", gpu_wait_for_jobs=True, gpu_maintenance_reason="new fan")
    assert (get("pod", "job")["status"]["phase"], running("train")) == ("Succeeded", [])
    fleet.changes_nothing(["gpu1"]).says("in maintenance")
    assert out_of_service("gpu1") == "maintenance: new fan"
    maintenance(fleet, "hgx", "out", "fails").says("gpu_max_unavailable is 1", "gpu1 (maintenance: new fan)")


def test_a_reboot_needs_a_module_for_the_next_kernel(fleet):
    reboot = {"gpu_maintenance_reboot": True, "gpu_allow_reboot": True}
    boot = boot_id("gpu1")
    shell("gpu1", "touch /boot/vmlinuz-9.9.9")
    maintenance(fleet, "gpu1", "back", "fails", **reboot).says("kernel 9.9.9, which has no module")
    shell("gpu1", "rm /boot/vmlinuz-9.9.9")
    maintenance(fleet, "gpu1", "back", **reboot).says(COMPUTED)
    assert (boot_id("gpu1") == boot, out_of_service("gpu1")) == (False, None)
    eventually(lambda: running("train"))


def exporter(name, tolerations):
    """A DaemonSet that holds a card open without asking for one."""
    container = {
        "name": "exporter",
        "image": IMAGE,
        "command": ["sh", "-c", "exec sleep 3600 < /dev/nvidiactl"],
        "env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}],
        "securityContext": {"capabilities": {"add": ["SYS_ADMIN"]}},
    }
    pod = {
        "nodeSelector": {"classify": "nvidia-gpu-plugin"},
        "tolerations": tolerations,
        "terminationGracePeriodSeconds": 1,
        "containers": [container],
    }
    spec = {
        "selector": {"matchLabels": {"job": name}},
        "template": {"metadata": {"labels": {"job": name}}, "spec": pod},
    }
    manifest = {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": name}, "spec": spec}
    kubectl("create", "-f", "-", stdin=json.dumps(manifest))
    eventually(lambda: len(running(name)) == 2)
    return get("daemonset", name)["spec"]


def test_an_upgrade_parks_what_holds_the_cards_and_kills_nothing_unknown(fleet):
    specs = {"shy": exporter("shy", []), "bold": exporter("bold", [{"operator": "Exists"}])}
    unit = "[Service]\nExecStart=/bin/sh -c 'exec sleep 3600 < /dev/nvidiactl'\n"
    shell("hgx", "cat > /etc/systemd/system/probe.service; systemctl start probe", stdin=unit)
    shell("hgx", "nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml")
    shell("gpu1", "mkdir -p /etc/initramfs-tools; echo nvidia > /etc/initramfs-tools/modules; update-initramfs -u")
    untouched = shell("hgx", "stat -c %z /boot/initrd.img-*")
    upgrade = {"playbook": "upgrade_driver", "gpu_driver_version": OTHER, "gpu_max_unavailable": 2}
    fleet.refuses(HOSTS, **upgrade).says("probe.service", "No process is ever killed")

    watch.start()
    output = fleet.succeeds(**upgrade, gpu_driver_stop_services="probe").output
    assert watch.most_out_at_once(watch.stop()) == 1  # the canary goes alone
    assert output.rindex("takes the module that") < output.index("Take the node out of service")
    assert [loaded("gpu1"), loaded("hgx")] == [OTHER] * 2
    assert "could not be unpacked" not in output
    assert shell("hgx", "find /var/cache/gpufleet -name 'nvidia-module-*'") == ""
    assert json.loads(shell("gpu1", "cat /boot/initrd.img-$(uname -r)"))["nvidia"] == OTHER  # for the next boot
    assert shell("hgx", "stat -c %z /boot/initrd.img-*") == untouched
    staged = shell("hgx", f"stat -c %Z /var/cache/apt/archives/nvidia-fabricmanager*_{OTHER}-*.deb")
    assert int(staged) < int(shell("gpu1", f"stat -c %Z /usr/src/nvidia-{OTHER}"))  # the canary's install
    assert shell("hgx", "systemctl is-active probe nvidia-fabricmanager").split() == ["active"] * 2
    assert OTHER in shell("hgx", "nv-fabricmanager --version")
    assert FIRST not in shell("hgx", "cat /etc/cdi/nvidia.yaml")
    assert {name: get("daemonset", name)["spec"] for name in specs} == specs
    eventually(lambda: len(running("shy")) == len(running("bold")) == 2)
    fleet.changes_nothing(HOSTS, **upgrade)
    kubectl("delete", "daemonsets", *specs, "--cascade=foreground")
    shell("hgx", "systemctl stop probe")


def test_a_driver_that_fails_its_proof_is_rolled_back_and_goes_no_further(fleet):
    fleet.inventory("cp1", *reversed(INVENTORY[1:]))
    with no_containers_under("hgx", FIRST):
        outcome = fleet.fails(playbook="upgrade_driver", gpu_driver_version=FIRST, gpu_proof_timeout=40)
    outcome.says("hgx does not serve", f"Driver {OTHER} is back, and proven")
    assert [loaded("hgx"), loaded("gpu1"), out_of_service("hgx")] == [OTHER, OTHER, None]
    turns = outcome.output.partition("a few at a time")[2]  # before those, gpu1 only got the module ready
    assert ("[hgx]" in turns, "[gpu1]" in turns) == (True, False)
    assert OTHER in shell("hgx", "nv-fabricmanager --version")


def test_two_runs_share_no_node_and_keep_to_one_limit(fleet):
    watch.start()
    job = {"apiVersion": "v1", "kind": "Pod", **gpu_pod("long", "gpu1", 0)}
    kubectl("create", "-f", "-", stdin=json.dumps({**job, "spec": {**job["spec"], "restartPolicy": "Never"}}))
    reaches("long", "Running")
    __, first = fleet.start("--limit", "gpu1", playbook="switch_class", gpu_new_class="mps", gpu_wait_for_jobs=True)
    eventually(lambda: out_of_service("gpu1"))
    __, second = fleet.start("--limit", "hgx", playbook="switch_class", gpu_new_class="time_slicing")
    eventually(lambda: len(get("leases", "-A", "-l", "gpufleet/run")["items"]) == 2)
    maintenance(fleet, "hgx", "out", "fails").says("another run", "is at work on hgx")
    time.sleep(30)  # which outlasts a claim that is not renewed
    kubectl("delete", "pod", "long")
    for outcome in (first(), second()):
        assert outcome.code == 0, outcome.output[-4000:]
    assert watch.most_out_at_once(watch.stop()) == 1
    assert get("leases", "-A", "-l", "gpufleet/run")["items"] == []


def test_reset_of_one_node_takes_what_we_added_and_no_more(fleet):
    shell("hgx", f"echo '# Mine.' >> {CONFIG}")
    fleet.refuses(HOSTS, playbook="reset", gpu_confirm="hgx").says("gpu1: This host is not named in gpu_confirm")
    fleet.succeeds("--limit", "hgx", playbook="reset", gpu_confirm="hgx")
    assert "hgx" not in kubectl("get", "nodes")
    assert shell("hgx", "find /etc -name '*gpufleet*'; dpkg-query --show | grep -E 'nvidia|kubelet'; dkms status") == ""
    assert "# Mine." in shell("hgx", f"cat {CONFIG}")
    assert 'default_runtime_name = "runc"' in shell("hgx", f"cat {CONFIG}")
    fleet.changes_nothing(HOSTS, "--limit", "hgx", playbook="reset", gpu_confirm="hgx")


def test_a_whole_reset_needs_its_own_confirmation_and_site_builds_anew(fleet):
    reset = {"playbook": "reset", "gpu_confirm": ",".join(HOSTS)}
    fleet.refuses(HOSTS, **reset).says("cp1: This host is a control plane", "gpu_confirm_destroy")
    fleet.refuses(HOSTS, "--limit", "cp1", **reset, gpu_confirm_destroy="cp1").says("destroyed only as a whole")
    output = fleet.succeeds(**reset, gpu_confirm_destroy="cp1").output
    assert output.rindex("changed: [gpu1]") < output.index("changed: [cp1]")
    assert shell("cp1", "ls -A /etc/kubernetes/manifests /var/lib/etcd 2>/dev/null | grep -E 'yaml|member' || :") == ""
    fleet.changes_nothing(HOSTS, **reset, gpu_confirm_destroy="cp1")
    fleet.succeeds().says("create a Kubernetes")
    assert offers("gpu1") == offers("hgx") == {"nvidia.com/gpu": 2}
