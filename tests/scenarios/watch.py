"""Records every change to nodes and pods, as the API server streams it, and judges the history."""

import json

from tests.scenarios.harness.cluster import taints
from tests.scenarios.harness.hosts import shell

_KUBECTL = "kubectl --kubeconfig=/etc/kubernetes/admin.conf"


def start():
    for kind in ("nodes", "pods"):
        command = f'{_KUBECTL} get --raw "/api/v1/{kind}?watch=1" > /run/{kind}.watch'
        shell("cp1", f"systemd-run --collect --unit=watch-{kind} sh -c '{command}'")


def start_on_nodes():
    """Outlast restarts of the API servers. Each new connection begins with every Node as it then is."""
    command = f'while :; do {_KUBECTL} get --raw "/api/v1/nodes?watch=1"; echo; sleep 0.2; done > /run/nodes.watch'
    shell("cp1", f"systemd-run --collect --unit=watch-nodes sh -c '{command}'")


def stop_on_nodes():
    lines = shell("cp1", "systemctl stop watch-nodes; cat /run/nodes.watch").splitlines()
    events = [json.loads(line) for line in lines if line.endswith("}}") and '"kind":"Node"' in line]
    return sorted(events, key=lambda event: int(event["object"]["metadata"]["resourceVersion"]))


def stop():
    """Return the events in the order in which etcd stored them."""
    lines = shell("cp1", "systemctl stop watch-nodes watch-pods; cat /run/nodes.watch /run/pods.watch").splitlines()
    return sorted(map(json.loads, lines), key=lambda event: int(event["object"]["metadata"]["resourceVersion"]))


def _plugin_of(pod):
    """Name the class whose plugin a pod is, or the DaemonSet if it is somebody else's."""
    if "gpufleet/plugin" in pod["metadata"].get("labels", {}):
        return pod["spec"]["nodeSelector"]["gpufleet/class"]
    return pod["metadata"]["generateName"] if "device-plugin" in pod["spec"]["containers"][0]["image"] else None


def plugins_in_turn(events, name):
    """Fail if a node ever had unfinished pods of two plugins. Return the plugins that it had."""
    present, statuses, history = {}, {}, []
    for event in events:
        pod = event["object"]
        if pod["kind"] == "Pod" and pod["spec"].get("nodeName") == name and _plugin_of(pod):
            present[pod["metadata"]["uid"]] = _plugin_of(pod)
            statuses[pod["metadata"]["uid"]] = pod["status"]
            runs = any("running" in each["state"] for each in pod["status"].get("containerStatuses", []))
            if event["type"] == "DELETED" or (pod["status"].get("phase") in ("Succeeded", "Failed") and not runs):
                del present[pod["metadata"]["uid"]]
            assert len(set(present.values())) <= 1, json.dumps([(present[uid], statuses[uid]) for uid in present])
            history += [each for each in set(present.values()) if [each] != history[-1:]]
    return history


def assert_never_open_unproven(events, name):
    """From a change of its class label until a proof pod has succeeded on it, a node must be closed."""
    label, proven = None, None
    for event in events:
        item = event["object"]
        labels = item["metadata"].get("labels", {})
        if item["kind"] == "Node" and item["metadata"]["name"] == name:
            proven = proven is None or (proven and labels.get("gpufleet/class") == label)
            label = labels.get("gpufleet/class")
            assert proven or "gpufleet/unproven" in taints(item), item["spec"]
        elif "gpufleet/proof" in labels and item["spec"].get("nodeName") == name:
            proven = proven or item["status"]["phase"] == "Succeeded"
    assert proven


def most_out_at_once(events):
    closed, most = {}, 0
    for node in (event["object"] for event in events if event["object"]["kind"] == "Node"):
        closed[node["metadata"]["name"]] = node["spec"].get("unschedulable") or "gpufleet/unproven" in taints(node)
        most = max(most, sum(map(bool, closed.values())))
    return most
