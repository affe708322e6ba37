"""gpu-manager: hundredths of cards and blocks of memory, handed to pods under plain runc."""

import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from lab.standins.cluster import api, kubelet, objects, process, vcuda
from lab.standins.cluster import gpu_manager_host as host
from lab.standins.cluster.api import Object
from lab.standins.cluster.kubelet import Grant, Plugin, RefusalError

FLAGS: process.Defaults = {
    **process.GLOG,
    **{"container-runtime-endpoint": "/var/run/dockershim.sock", "cgroup-driver": "cgroupfs", "share-mode": False},
    **{"virtual-manager-path": "/etc/gpu-manager/vm", "checkpoint-path": "/etc/gpu-manager/checkpoint"},
    **{"query-addr": "localhost", "query-port": 5678, "sample-period": 1, "allocation-check-period": 30},
    **{"driver": "nvidia", "runtime-request-timeout": "5s", "wait-timeout": "1m", "log-flush-frequency": "5s"},
    **dict.fromkeys(("extra-config", "volume-config", "hostname-override", "node-labels"), ""),
    **dict.fromkeys(("kubeconfig", "device-plugin-path"), ""),
}


class Metrics(BaseHTTPRequestHandler):
    """The query port. No simulated card is ever busy, so it has no samples."""

    def do_GET(self) -> None:
        self.send_response(200 if self.path in ("/metric", "/usage", "/graph") else 404)
        self.end_headers()


class Allocator:
    """Gives each container the cards that gpu-admission chose, or chooses for a pod that it never saw."""

    def __init__(self, flags: Object, view: Object) -> None:
        self.flags, self.view, self.node = flags, view, flags["hostname-override"]
        self.served: set[tuple[str, int]] = set()

    def _candidate(self, cores: int) -> tuple[Object, int]:
        for pod in objects.oldest_first(api.pending_on(self.node), vcuda.TIME):
            if objects.annotations(pod).get(vcuda.ASSIGNED) != "true" and "deletionTimestamp" not in pod["metadata"]:
                for position, demand in vcuda.demands(pod).items():
                    if demand[0] == cores and (pod["metadata"]["uid"], position) not in self.served:
                        return pod, position
        raise RefusalError(f"candidate pod not found for a request of {cores} cores, allocation failed")

    def _choose(self, pod: Object, position: int) -> list[int]:
        cores, memory = vcuda.demands(pod)[position]
        if cores > vcuda.WHOLE and cores % vcuda.WHOLE:
            raise RefusalError("cores are greater than 100, must be multiple of 100")
        if cores < vcuda.WHOLE and not self.flags["share-mode"]:
            raise RefusalError("share mode is not enabled")
        # The real program notices only when the container first calls CUDA.
        if cores < vcuda.WHOLE and not (path := host.CGROUPS / host.POD_CGROUPS[self.flags["cgroup-driver"]]).is_dir():
            raise RefusalError(f"can't find {path}: --cgroup-driver must be the kubelet's")
        cards = self.view["cards"]
        holders = objects.active_on(api.items("pods", f"spec.nodeName={self.node}"), self.node)
        chosen = objects.indexes(pod, f"{vcuda.INDEX}{position}")
        chosen = chosen or vcuda.Cards(len(cards), cards[0]["memory"] // vcuda.BLOCK_MIB, holders).allocate(
            cores, memory
        )
        if not chosen or max(chosen) >= len(cards):
            raise RefusalError("no free node")
        return chosen

    def allocate(self, containers: list[list[str]]) -> list[Grant]:
        """Serve one container's cores."""
        pod, position = self._candidate(len(containers[0]))
        chosen, uid = self._choose(pod, position), pod["metadata"]["uid"]
        done = all(other == position or (uid, other) in self.served for other in vcuda.demands(pod))
        api.annotate(pod, {f"{vcuda.INDEX}{position}": ",".join(map(str, chosen)), vcuda.ASSIGNED: str(done).lower()})
        self.served.add((uid, position))
        cards, folder = [self.view["cards"][index] for index in chosen], Path(self.flags["virtual-manager-path"], uid)
        variables = {"NVIDIA_VISIBLE_DEVICES": ",".join(card["uuid"] for card in cards)}
        variables["LD_LIBRARY_PATH"] = "/usr/local/nvidia/lib64"
        cores, blocks = vcuda.demands(pod)[position]
        driver = host.DRIVERS / ("nvidia" if cores < vcuda.WHOLE else "origin")
        limit = {"vcuda_mib": blocks * vcuda.BLOCK_MIB} if cores < vcuda.WHOLE else {}
        mounts = {"/usr/local/nvidia": str(driver), "/etc/vcuda": str(folder)}
        mounts |= host.standin_mounts(folder / f"view-{position}.json", {**self.view, "cards": cards, **limit}, driver)
        devices = [*(f"/dev/nvidia{card['minor']}" for card in cards), "/dev/nvidiactl", "/dev/nvidia-uvm"]
        return [Grant(variables, mounts, devices, read_only=True)]


def _label(node: str, labels: str) -> None:
    """Rewrite the node, which the real program does even with no label to add."""
    while True:
        current = api.call("GET", f"nodes/{node}")
        current["metadata"].setdefault("labels", {}).update(
            item.split("=", 1) for item in labels.split(",") if "=" in item
        )
        try:
            api.call("PUT", f"nodes/{node}", current)
        except api.ApiError as error:
            if error.code != 409:
                raise
        else:
            return


def main(words: list[str]) -> str | None:
    """Check the host, then serve both resources."""
    process.exit_on_sigterm()
    flags = {**FLAGS, **process.given(words, FLAGS, pflag=True)}
    process.refuse_unsimulated(flags, "kubeconfig", "device-plugin-path")
    node = flags["hostname-override"] = flags["hostname-override"] or socket.gethostname()
    if flags["cgroup-driver"] not in host.POD_CGROUPS:
        return f"unsupported cgroup driver: {flags['cgroup-driver']}"
    host.require_mounts(host.HOST_USR, host.DRIVERS, flags["virtual-manager-path"], flags["checkpoint-path"])
    if not host.CGROUPS.is_dir():
        return f"can't find {host.CGROUPS}: gpu-manager needs cgroup v1"
    view = host.driver()
    try:
        kubelet.call(Path(flags["container-runtime-endpoint"]), "/runtime.v1alpha2.RuntimeService/Version")
    except ConnectionError as error:
        return f"can't create container runtime manager: {error}"
    api.wait_for_informer("pods", f"spec.nodeName={node}")
    try:
        _label(node, flags["node-labels"])
    except api.ApiError as error:
        return f"Wait too long for server ready, restarting: {error}"
    host.copy_driver()
    kubelet.hold(view["cards"])
    metrics = HTTPServer((flags["query-addr"], flags["query-port"]), Metrics)
    threading.Thread(target=metrics.serve_forever, daemon=True).start()
    cores = [f"{vcuda.CORE}-{number}" for number in range(vcuda.WHOLE * len(view["cards"]))]
    total = sum(card["memory"] for card in view["cards"]) // vcuda.BLOCK_MIB
    blocks = [f"{vcuda.MEMORY}-{vcuda.BLOCK_MIB << 20}-{number}" for number in range(total)]
    kubelet.serve(
        Plugin(vcuda.CORE, "vcore.sock", cores, Allocator(flags, view).allocate),
        Plugin(vcuda.MEMORY, "vmemory.sock", blocks, lambda containers: [Grant() for _ in containers]),
    )
    return None
