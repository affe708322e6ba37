"""Has containers list the cards and compute on the idle ones, through the runtime's own client."""

import json
import os
import tempfile
import uuid
from typing import Dict, List, NamedTuple

from .cuda import idle
from .daemons import SOCKETS
from .machine import Facts, Machine


class _Job(NamedTuple):
    command: List[str]
    cards: List[str]

    @property
    def environment(self) -> Dict[str, str]:
        return {"NVIDIA_VISIBLE_DEVICES": ",".join(self.cards), "NVIDIA_DRIVER_CAPABILITIES": "compute,utility"}

    @property
    def env_flags(self) -> List[str]:
        return ["--env={}={}".format(*pair) for pair in self.environment.items()]

    @property
    def requests(self) -> List[str]:
        """An isolating toolkit ignores the variable, and takes these mounts as the request. Others ignore them."""
        return ["/var/run/nvidia-container-devices/" + card for card in self.cards]


def _name() -> str:
    return "gpufleet-proof-" + uuid.uuid4().hex[:8]


def _docker(machine: Machine, proof: Facts, job: _Job, timeout: int) -> Facts:
    docker, image = ["docker", "--host", "unix://" + SOCKETS["docker"]], proof["image"]
    absent = bool(machine.run([*docker, "image", "inspect", image]).rc)
    if absent:
        machine.must([*docker, "pull", image], timeout)
    options = ["--rm", "--name=" + _name(), "--network=none", "--runtime=nvidia", "--entrypoint=" + job.command[0]]
    options += [*job.env_flags, *("--volume=/dev/null:" + path for path in job.requests)]
    return {"changed": absent, "output": machine.must([*docker, "run", *options, image, *job.command[1:]], timeout).out}


def _containerd(machine: Machine, proof: Facts, job: _Job, timeout: int) -> Facts:
    ctr, image = ["ctr", "--namespace", "gpufleet"], proof["image"]
    absent = image not in machine.must([*ctr, "images", "list", "--quiet"]).out.split()
    if absent:
        hosts = ["--hosts-dir", "/etc/containerd/certs.d"] if machine.exists("/etc/containerd/certs.d") else []
        machine.must([*ctr, "images", "pull", *hosts, image], timeout)
    options = ["--rm", "--runc-binary", proof["binary"], *job.env_flags]
    options += map("--mount=type=bind,src=/dev/null,dst={},options=bind:ro".format, job.requests)
    return {
        "changed": absent,
        "output": machine.must([*ctr, "run", *options, image, _name(), *job.command], timeout).out,
    }


def _crio(machine: Machine, proof: Facts, job: _Job, timeout: int) -> Facts:
    def crictl(*words: str) -> List[str]:
        return ["crictl", "--runtime-endpoint=unix://" + SOCKETS["cri-o"], "--timeout={}s".format(timeout), *words]

    absent = bool(machine.run(crictl("inspecti", proof["image"])).rc)
    if absent:
        machine.must(crictl("pull", proof["image"]), timeout)
    name, on_host_network = _name(), {"security_context": {"namespace_options": {"network": 2}}}
    configs = {
        "pod": {"metadata": {"name": name, "namespace": "gpufleet", "uid": name}, "linux": on_host_network},
        "container": {
            "metadata": {"name": "proof"},
            "image": {"image": proof["image"]},
            "command": ["sleep", str(timeout)],
            "envs": [{"key": key, "value": value} for key, value in job.environment.items()],
            "mounts": [{"host_path": "/dev/null", "container_path": path} for path in job.requests],
            "linux": on_host_network,
        },
    }
    with tempfile.TemporaryDirectory(prefix="gpufleet-") as scratch:
        paths = {kind: os.path.join(scratch, kind + ".json") for kind in configs}
        for kind, config in configs.items():
            with open(paths[kind], "w", encoding="utf-8") as stream:
                json.dump(config, stream)
        pod = machine.must(crictl("runp", "--runtime=nvidia", paths["pod"]), timeout).out.strip()
        try:
            container = machine.must(crictl("create", pod, paths["container"], paths["pod"]), timeout).out.strip()
            machine.must(crictl("start", container), timeout)
            return {
                "changed": absent,
                "output": machine.must(crictl("exec", "--sync", container, *job.command), timeout).out,
            }
        finally:
            machine.must(crictl("rmp", "--force", pod), timeout)


def prove(machine: Machine, proof: Facts, timeout: int) -> Facts:
    """Return what the toolkit and the containers printed. `changed` says that the image had to be pulled."""
    toolkit = machine.must(["nvidia-container-cli", "--version"]).out
    run = {"docker": _docker, "containerd": _containerd, "cri-o": _crio}.get(proof["runtime"])
    devices = idle.devices(machine, None, proof["in_service"])
    if run is None:
        listed = machine.must(["nvidia-container-cli", "info"], timeout).out
        return dict(
            idle.compute(machine, proof["program"], devices, timeout), changed=False, toolkit=toolkit, output=listed
        )
    result = run(machine, proof, _Job(["nvidia-smi", "-L"], ["all"]), timeout)
    # MIG devices come only by name, and an older CDI spec knows no card by its UUID.
    cards = devices if any(each.startswith("MIG-") for each in devices) else ["all"]
    job = _Job(["python3", *proof["program"], *devices], cards)
    return dict(
        result, toolkit=toolkit, idle=devices, computed=run(machine, proof, job, timeout)["output"] if devices else ""
    )
