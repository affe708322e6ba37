"""Drives the lab and the real playbooks from outside, as an operator would."""

import contextlib
import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
LAB_VARIABLES = ROOT / "inventories/lab/group_vars"
SETTINGS = yaml.safe_load((LAB_VARIABLES / "all.yml").read_bytes())
IMAGE = f"{SETTINGS['gpu_image_registry']}/library/debian:12.11-slim"
COMPUTED = "a pod that asked for a GPU computed the right answer"
SABOTEUR = {"ANSIBLE_CALLBACK_PLUGINS": str(ROOT / "tests/scenarios/callbacks")}

_LAB = [*(["sudo"] if os.geteuid() else []), sys.executable, "-B", "-m", "lab"]
_FILES = (
    "find /etc /usr /opt /boot /var/lib/dkms /var/lib/dpkg /var/lib/apt /var/lib/gpufleet /var/cache/apt "
    "/var/cache/dnf /var/lib/dnf /var/cache/gpufleet* "
    "-xdev ! -type d ! -name '*.pyc' -printf '%p %s %T@\\n' 2>/dev/null | sort"
)
_SERVICES = "systemctl show --property=Id,InvocationID containerd docker kubelet ssh nvidia-persistenced"


def lab(*arguments, stdin=None, check=True):
    command = [*_LAB, *arguments]
    result = subprocess.run(command, cwd=ROOT, input=stdin or "", capture_output=True, text=True, check=False)
    assert not (check and result.returncode), f"{arguments}: {result.stdout}{result.stderr}"
    return result.stdout


@contextlib.contextmanager
def started(*hosts):
    """Have a new lab of these hosts. With KEEP_LAB set, a lab that runs is used as it is, and stays."""
    keep = os.environ.get("KEEP_LAB")
    if not keep:
        lab("down")
    lab("up", *hosts)
    try:
        yield
    finally:
        if not keep:
            lab("down")


def checkout(folder):
    """Copy the working tree as git would check it out: with its links, and nothing that it ignores."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")[:-1]:
        if os.path.lexists(ROOT / name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    return folder


def shell(host, script, stdin=None, check=True):
    return lab("exec", host, "sh", "-c", script, stdin=stdin, check=check)


def on_host(host, *words):
    """Return the line with which the controller's shell runs a command on a host."""
    return shlex.join([*_LAB, "exec", host, *words])


def kubectl(*arguments, stdin=None, host="cp1"):
    return lab("kubectl", "--host", host, *arguments, stdin=stdin)


def get(*arguments, host="cp1"):
    return json.loads(kubectl("get", *arguments, "-o", "json", host=host))


def taints(node):
    return [taint["key"] for taint in node["spec"].get("taints", [])]


def fingerprint(*hosts):
    """Every system file's size and time, and which run of each service this is."""
    return {host: shell(host, f"{_FILES}; {_SERVICES}").splitlines() for host in hosts}


def assert_same(before):
    for host, lines in fingerprint(*before).items():
        differing = sorted(set(lines) ^ set(before[host]))[:20]
        assert not differing, f"{host} changed: {differing}"


def module_calls(host):
    """Count by the host's own log: every module call goes through sudo once."""
    return shell(host, "journalctl --sync; journalctl --no-pager _COMM=sudo").count("echo BECOME-SUCCESS")


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(1)


def reboot(host):
    """Reboot a node behind Ansible's back, and wait until flannel has written its files again."""
    boot = shell(host, "cat /proc/sys/kernel/random/boot_id")
    shell(host, "systemctl reboot", check=False)
    eventually(lambda: shell(host, "cat /proc/sys/kernel/random/boot_id", check=False) not in ("", boot))
    eventually(lambda: shell(host, "cat /run/flannel/subnet.env", check=False))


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


def loaded(host):
    return shell(host, "nvidia-smi --query-gpu=driver_version --format=csv,noheader").split()[0]


@contextlib.contextmanager
def no_containers_under(host, version):
    """Have the nvidia runtime fail while that driver is loaded, and with it the proof."""
    program = "/usr/bin/nvidia-container-runtime"
    failing = f"""#!/bin/sh
case " $* " in *" create "*) grep -qs {version} /proc/driver/nvidia/version && exit 1;; esac
exec /opt/nvidia-container-runtime "$@"
"""
    shell(host, f"mv {program} /opt/; install /dev/stdin {program}", stdin=failing)
    try:
        yield
    finally:
        shell(host, f"mv /opt/nvidia-container-runtime {program}")


@contextlib.contextmanager
def written(host, path, text):
    shell(host, f"install /dev/stdin {path}", stdin=text)
    try:
        yield
    finally:
        shell(host, f"rm {path}")


@contextlib.contextmanager
def fault(host, name):
    shell(host, f"echo {name} >> /etc/lab/faults")
    try:
        yield
    finally:
        shell(host, f"sed -i /^{name}$/d /etc/lab/faults")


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


@dataclass
class Outcome:
    code: int
    output: str

    def says(self, *phrases):
        text = " ".join(self.output.split())
        for phrase in phrases:
            assert phrase in text, f"{phrase!r} is not in:\n{self.output[-6000:]}"
        return self

    @property
    def changed(self):
        return {host: int(count) for host, count in re.findall(r"^(\S+) +: ok=\d+ +changed=(\d+)", self.output, re.M)}


class Fleet:
    """An inventory of lab hosts, and the runs on it."""

    def __init__(self, folder):
        self.folder = folder
        self.python = sys.executable
        self.default_playbook = "site.yml"
        self.cwd, self.environment = ROOT, {"ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections")}
        self._numbers = itertools.count(1)
        (folder / "group_vars").symlink_to(LAB_VARIABLES)

    def inventory(self, control_planes, *nodes):
        text = "\n".join(["[kube_control_plane]", control_planes, "[kube_node]", *nodes, ""])
        (self.folder / "hosts.ini").write_text(text)
        return self

    def servers(self, *hosts):
        """Have host.yml run on these, which are in no group."""
        (self.folder / "hosts.ini").write_text("\n".join([*hosts, ""]))
        self.default_playbook = "playbooks/host.yml"
        return self

    def start(self, *arguments, playbook=None, env=None, **variables):
        """Start a run, and return it with the function that waits for its outcome."""
        playbook = f"playbooks/{playbook}.yml" if str(playbook).isidentifier() and playbook else playbook
        command = [self.python, "-m", "ansible", "playbook", "-i", self.folder / "hosts.ini"]
        environment = {**os.environ, **self.environment, **(env or {})}
        variables = {"gpu_containerd_source": "distribution", **variables}  # molecule has containerd 2, and these 1.6
        log = self.folder / f"run-{next(self._numbers):03}.log"
        with log.open("w") as stream:
            process = subprocess.Popen(
                [*command, playbook or self.default_playbook, *arguments, "-e", json.dumps(variables)],
                cwd=self.cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=subprocess.STDOUT,
            )
        return process, lambda: Outcome(process.wait(), log.read_text())

    def run(self, *arguments, **keywords):
        return self.start(*arguments, **keywords)[1]()

    def status(self, *arguments, **keywords):
        """Return the outcome of status.yml, and its nodes by name."""
        path = self.folder / "status.json"
        outcome = self.succeeds(*arguments, playbook="status", gpu_status_json=str(path), **keywords)
        return outcome, {node["name"]: node for node in json.loads(path.read_text())["nodes"]}

    def succeeds(self, *arguments, **keywords):
        outcome = self.run(*arguments, **keywords)
        assert outcome.code == 0, outcome.output[-6000:]
        return outcome

    def fails(self, *arguments, **keywords):
        outcome = self.run(*arguments, **keywords)
        assert outcome.code != 0, outcome.output[-6000:]
        return outcome

    def refuses(self, hosts, *arguments, **keywords):
        """Run, and check that the run stopped with none of these hosts changed."""
        before = fingerprint(*hosts)
        outcome = self.fails(*arguments, **keywords)
        assert_same(before)
        assert "--check" in arguments or not any(outcome.changed.values())
        return outcome

    def changes_nothing(self, hosts, *arguments, **keywords):
        before = fingerprint(*hosts)
        outcome = self.succeeds(*arguments, **keywords)
        assert_same(before)
        assert "--check" in arguments or not any(outcome.changed.values()), outcome.output[-6000:]
        return outcome

    def playbook(self, hosts, *roles):
        path = self.folder / "own.yml"
        path.write_text(yaml.safe_dump([{"hosts": hosts, "become": True, "gather_facts": False, "roles": list(roles)}]))
        return path
