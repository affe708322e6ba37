"""Sick cards are found, fenced and brought back, and sound ones are left alone."""

import json

import pytest

from tests.scenarios.harness.cluster import deploy, get, gpu_pod, kubectl, offers, out_of_service, running
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import boot_id, eventually, fault, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1", "node01", "hgx")
INVENTORY = ("cp1", *(f"{host} gpu_class=exclusive" for host in HOSTS[1:]))
QUARANTINE = {"playbook": "health", "gpu_health_action": "quarantine"}
REPAIR = {"playbook": "health", "gpu_health_action": "repair", "gpu_allow_drain": True}
GPU = "nvidia.com/gpu"


def condition(name):
    conditions = {each["type"]: each for each in get("node", name)["status"]["conditions"]}
    assert conditions["Ready"]["status"] == "True", conditions["Ready"]
    return tuple(conditions.get("GPUUnhealthy", {}).get(key) for key in ("status", "reason"))


def codes(entry):
    return [finding["code"] for card in entry["cards"] for finding in card["findings"]]


def test_a_new_node_opens_only_after_its_burn_in(fleet):
    with fault("node01", "power-brake"):
        fleet.fails(gpu_burn_in_seconds=5).says("was throttled by HW Power Brake", "2 idle device(s) worked for 5 s")
        assert [bool(out_of_service(name)) for name in HOSTS[1:]] == [False, True, False]
    fleet.succeeds().says("1 idle device(s) worked for 5 s", COMPUTED)
    fleet.changes_nothing(HOSTS, gpu_burn_in_seconds=5)
    fleet.changes_nothing(HOSTS, **REPAIR).says("Nothing was found on 3 of 3")


def test_a_node_serves_on_through_an_applications_xid_and_a_power_brake(fleet):
    deploy("train", "gpu1", 1)
    before = running("train")
    with fault("gpu1", "xid-13"), fault("node01", "power-brake"):
        fleet.changes_nothing(HOSTS, **REPAIR).says("info none Xid 13", "HW Power Brake Slowdown")
        nodes = fleet.status(gpu_status_fail_on_drift=True)[1]
    assert [(nodes[name]["state"], codes(nodes[name])) for name in ("gpu1", "node01")] == [
        ("ok", ["Xid13"]),
        ("degraded", ["PowerBrake"]),
    ]
    assert (running("train"), out_of_service("gpu1"), offers("gpu1")) == (before, None, {GPU: 2})


def test_a_plugin_that_dropped_a_card_over_a_harmless_xid_is_restarted(fleet):
    before = running("train")
    with fault("gpu1", "xid-94"):
        eventually(lambda: offers("gpu1") == {GPU: 1})
        fleet.succeeds(**{**REPAIR, "gpu_allow_drain": False}).says("restart the device plugin")
        assert (offers("gpu1"), running("train")) == ({GPU: 2}, before)


def test_a_fatal_xid_fails_the_report_and_site_while_the_other_nodes_converge(fleet):
    shell("gpu1", "echo xid-119 >> /etc/lab/faults")
    fleet.refuses(HOSTS, playbook="health").says("FATAL reset Xid 119", "gpu_health_action=repair")
    fleet.fails(gpu_node_labels={"team": "a"}).says("left alone for a sick card", "SICK", "Xid 119")
    assert ["team" in get("node", name)["metadata"]["labels"] for name in HOSTS[1:]] == [False, True, True]
    fleet.fails()
    assert out_of_service("gpu1") is None


def test_a_quarantine_closes_the_node_and_evicts_nothing(fleet):
    before = running("train")
    fleet.changes_nothing(HOSTS, "--check", **QUARANTINE).says("close the node to new pods")
    assert out_of_service("gpu1") is None
    fleet.succeeds(**QUARANTINE).says("IN QUARANTINE")
    assert (running("train"), "Xid 119" in out_of_service("gpu1"), condition("gpu1")[0]) == (before, True, "True")
    assert "Xid 119" in kubectl("describe", "node", "gpu1").partition("Events:")[2]
    fleet.changes_nothing(HOSTS, **QUARANTINE)

    kubectl("create", "-f", "-", stdin=json.dumps({"apiVersion": "v1", "kind": "Pod", **gpu_pod("next", "gpu1", 1)}))
    outcome, nodes = fleet.status()
    outcome.says("Pending GPU pods: 1 default/next: Unschedulable", "Need attention: 1 of 4")
    assert nodes["gpu1"]["usage"] == [{"model": "Tesla T4", "free": 0, "used": 1, "unavailable": 1}]
    kubectl("delete", "pod", "next")


def test_no_other_playbook_opens_it(fleet):
    fleet.refuses(HOSTS, "--limit=gpu1", playbook="maintenance", gpu_maintenance="back").says("Xid 119")
    fleet.refuses(HOSTS, "--limit=gpu1", playbook="upgrade_driver", gpu_driver_version="570.211.01").says("Xid 119")
    assert out_of_service("gpu1")


def test_a_repair_drains_with_consent_resets_the_card_and_opens_the_node(fleet):
    before, booted = running("train"), boot_id("gpu1")
    fleet.refuses(HOSTS, **{**REPAIR, "gpu_allow_drain": False}).says("reset the card at", "gpu_allow_drain")
    assert running("train") == before
    fleet.succeeds(**REPAIR, gpu_burn_in_seconds=3).says("2 idle device(s) worked for 3 s", COMPUTED)
    assert (out_of_service("gpu1"), condition("gpu1"), boot_id("gpu1")) == (None, ("False", "GPUsProven"), booted)
    eventually(lambda: running("train") not in ([], before))
    assert "119" in shell("gpu1", "dmesg")  # which no longer counts
    fleet.changes_nothing(HOSTS)


def test_a_dead_nvlink_takes_a_reboot_and_its_consent(fleet):
    shell("hgx", "echo nvlink-down >> /etc/lab/faults")
    booted = boot_id("hgx")
    fleet.refuses(HOSTS, **REPAIR).says("11 of its NVLinks are up", "gpu_allow_reboot")
    fleet.succeeds(**REPAIR, gpu_allow_reboot=True)
    assert (out_of_service("hgx"), boot_id("hgx") == booted, offers("hgx")) == (None, False, {GPU: 2})


def test_after_two_repairs_in_vain_the_node_is_left_out_until_it_is_well(fleet):
    with fault("node01", "incurable"), fault("node01", "remap-pending"):
        fleet.fails(**REPAIR, gpu_allow_reboot=True).says("reset the card at")
        fleet.fails(**REPAIR, gpu_allow_reboot=True).says("reboot into", "2 repairs were in vain", "For the vendor")
        # That run ended at the sick card, with no wait for a kubelet that had just started.
        eventually(lambda: get("node", "node01")["status"]["nodeInfo"]["bootID"] == boot_id("node01"))
        kubectl("wait", "--for=condition=Ready", "--timeout=120s", "node/node01")
        # Its pods are starting again and write to the host, so the host's files are no evidence here.
        given_up = fleet.fails(**REPAIR, gpu_allow_reboot=True).says("serial 132", "Tried: reset", "Tried: reboot")
        assert not any(given_up.changed.values())
        assert out_of_service("node01") and condition("node01") == ("True", "RowRemapPending")
    fleet.changes_nothing(HOSTS, **QUARANTINE).says("looks well again")
    fleet.succeeds(**{**REPAIR, "gpu_allow_drain": False}).says(COMPUTED)
    assert (out_of_service("node01"), condition("node01")[0]) == (None, "False")


def test_the_breaker_closes_none_when_too_many_look_sick(fleet):
    with fault("gpu1", "xid-62"), fault("hgx", "xid-62"):
        fleet.refuses(HOSTS, **QUARANTINE).says("2 of 3 GPU nodes look sick")
        assert not any(map(out_of_service, HOSTS[1:]))
    kubectl("delete", "pods", "-n", "kube-system", "-l", "gpufleet/plugin")
    eventually(lambda: offers("gpu1") == offers("hgx") == {GPU: 2})


def test_a_failed_remap_leaves_the_node_out_and_its_pods_running(fleet):
    before = running("train")
    with fault("gpu1", "remap-failed"):
        fleet.fails(**REPAIR).says("Replace the card.", "For the vendor")
        assert (running("train"), condition("gpu1")) == (before, ("True", "RowRemapFailed"))
        fleet.fails(gpu_allow_drain=True).says("could not be remapped")
        assert out_of_service("gpu1")
    fleet.succeeds()
    assert (out_of_service("gpu1"), condition("gpu1")[0], running("train")) == (None, "False", before)


def _define(kind, plural):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": "monitoring.coreos.com",
        "names": {"kind": kind, "plural": plural},
        "scope": "Namespaced",
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    name = f"{plural}.{spec['group']}"
    definition = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec}
    kubectl("create", "-f", "-", stdin=json.dumps({**definition, "metadata": {"name": name}}))
    kubectl("wait", "--for=condition=Established", f"crd/{name}")


def test_prometheus_gets_its_objects_and_an_exporter_goes_with_its_last_node(fleet):
    def deployed():
        kinds = "daemonsets,services,servicemonitors,prometheusrules"
        return [
            each["kind"] for each in get(kinds, "-n", "kube-system")["items"] if "metrics" in each["metadata"]["name"]
        ]

    _define("ServiceMonitor", "servicemonitors")
    _define("PrometheusRule", "prometheusrules")
    fleet.succeeds("--limit=gpu1,node01", gpu_metrics=True)
    fleet.changes_nothing(HOSTS)
    fleet.succeeds("--limit=gpu1", gpu_metrics=False)
    assert deployed() == ["DaemonSet", "Service", "ServiceMonitor", "PrometheusRule"]
    fleet.succeeds("--limit=node01", gpu_metrics=False).says("remove gpufleet-exclusive-metrics, which no node uses")
    assert deployed() == []
