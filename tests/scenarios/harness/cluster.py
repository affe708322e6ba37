"""Uses the lab's cluster, as its tenants and its operator would."""

import contextlib
import json
import re

import yaml

from tests.scenarios.harness.hosts import (
    ROOT,
    SETTINGS,
    eventually,
    lab,
)

IMAGE = f"{SETTINGS['gpu_image_registry']}/library/debian:12.11-slim"


def kubectl(*arguments, stdin=None, host="cp1"):
    return lab("kubectl", "--host", host, *arguments, stdin=stdin)


def get(*arguments, host="cp1"):
    return json.loads(kubectl("get", *arguments, "-o", "json", host=host))


def taints(node):
    return [taint["key"] for taint in node["spec"].get("taints", [])]


def gpu_pod(name, node, count):
    container = {
        "name": "job",
        "image": IMAGE,
        "command": ["sleep", "3600"],
        "resources": {"limits": {"nvidia.com/gpu": count} if count else {}},
    }
    return {
        "metadata": {"name": name, "labels": {"job": name}},
        "spec": {
            "nodeSelector": {"kubernetes.io/hostname": node},
            "terminationGracePeriodSeconds": 1,
            "containers": [container],
        },
    }


def deploy(name, node, count):
    """Run a GPU pod that a drain may evict."""
    spec = {"selector": {"matchLabels": {"job": name}}, "template": gpu_pod(name, node, count)}
    deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}
    kubectl("apply", "-f", "-", stdin=json.dumps(deployment))
    kubectl("rollout", "status", f"deployment/{name}", "--timeout=120s")


@contextlib.contextmanager
def protected(job):
    """Have a budget that could let the job's pod go, but does not while its other pod can't start."""
    pod = {"apiVersion": "v1", "kind": "Pod", **gpu_pod("nowhere", "nowhere", 0)}
    kubectl("create", "-f", "-", stdin=json.dumps(pod))
    kubectl("create", "poddisruptionbudget", job, f"--selector=job in ({job},nowhere)", "--min-available=1")
    try:
        yield
    finally:
        kubectl("delete", f"poddisruptionbudget/{job}", "pod/nowhere")


def running(name):
    """Identify a job's containers, so that a restart shows."""
    pods = get("pods", "-A", "-l", f"job={name}")["items"]
    statuses = [status for pod in pods for status in pod["status"].get("containerStatuses", [])]
    return sorted(status["containerID"] for status in statuses if "running" in status["state"])


def out_of_service(name):
    """Return why a node takes no pods, or None if it does."""
    node = get("node", name)
    record = json.loads(node["metadata"]["annotations"].get("gpufleet/out", "{}"))
    closed = node["spec"].get("unschedulable") or "gpufleet/unproven" in taints(node)
    return record.get("reason", "no reason") if closed else None


def cards_seen(node, limits=None, **spec):
    """Count the cards of a pod that names them all, as CUDA images do."""
    pod = {"apiVersion": "v1", "kind": "Pod", **gpu_pod("greedy", node, 0)}
    pod["spec"] |= {"restartPolicy": "Never", **spec}
    pod["spec"]["containers"][0] |= {
        "command": ["sh", "-c", "nvidia-smi -L; ls /dev"],
        "env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}],
        "resources": {"limits": limits or {}},
    }
    kubectl("create", "-f", "-", stdin=json.dumps(pod))
    reaches("greedy", "Succeeded")
    log = kubectl("logs", "greedy")
    kubectl("delete", "pod", "greedy")
    assert log.count("GPU-") == len(re.findall(r"^nvidia\d+$", log, re.M))
    return log.count("GPU-")


def example(node_class, name=None, limits=None, sleep=False, **spec):
    """Create a class's example pod, or a variation of it, and return its name."""
    text = (ROOT / f"examples/{node_class}.yml").read_text().replace("docker.io", SETTINGS["gpu_image_registry"])
    *needed, pod = yaml.safe_load_all(text)
    for each in needed:
        kubectl("apply", "-f", "-", stdin=json.dumps(each))
    pod["metadata"]["name"] = name or pod["metadata"]["name"]
    pod["spec"] |= {"terminationGracePeriodSeconds": 1, **spec}
    container = pod["spec"]["containers"][0]
    container["resources"] |= {} if limits is None else {"limits": limits}
    container["command"] = ["sleep", "3600"] if sleep else container["command"]
    kubectl("create", "-f", "-", stdin=json.dumps(pod))
    return pod["metadata"]["name"]


def reaches(name, phase):
    eventually(lambda: get("pod", name)["status"]["phase"] == phase)
    return get("pod", name)


def example_runs(node_class, node, card="GPU-"):
    name = example(node_class)
    assert reaches(name, "Succeeded")["spec"]["nodeName"] == node
    assert kubectl("logs", name).count(card) == 1
    kubectl("delete", "pod", name)


def held(entry):
    """Sum up the allocations of a node's entry in the status."""
    return [(each["card"], each["resource"], each["allocated"], each["total"]) for each in entry["allocations"]]


def ours():
    """Name what we have in the cluster."""
    kinds = "daemonsets,deployments,services,configmaps,secrets,serviceaccounts,leases,clusterroles,clusterrolebindings"
    names = kubectl("get", f"{kinds},mutatingwebhookconfigurations", "-n", "kube-system", "-o", "name").split()
    return [name for name in names if re.search("gpufleet|hami|vgpu", name)]


def offers(node):
    allocatable = get("node", node)["status"]["allocatable"]
    return {name: int(count) for name, count in allocatable.items() if "/" in name and count != "0"}
