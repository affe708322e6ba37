"""The device plugins of HAMi and of Volcano's vGPU. A pod gets the limit as a variable, which libcuda enforces."""

import json
import os
from functools import partial
from pathlib import Path

import yaml

from lab.standins import nvml
from lab.standins.cluster import api, kubelet, objects, process, vgpu
from lab.standins.cluster.api import Object

VOLCANO_FLAGS: process.Defaults = {"device-split-count": 2, "gpu-memory-factor": 1, "device-cores-scaling": 1}
NO_NVML = "Failed to initialize NVML. If this is a GPU node, did you set the docker default runtime to `nvidia`?"


def _strategy() -> str:
    return os.getenv("DEVICE_LIST_STRATEGY", "envvar")


def _allocate(names: vgpu.Dialect, factor: int, hook: str, _containers: list[list[str]]) -> list[kubelet.Grant]:
    for pod in api.pending_on(os.environ["NODE_NAME"]):
        entries = objects.annotations(pod).get(names.waiting, "").split(";")
        if entry := next(filter(None, entries), ""):
            entries[entries.index(entry)] = ""
            api.annotate(pod, {names.waiting: ";".join(entries)})
            cards = dict(vgpu.shares(entry)[0])
            limits = {f"CUDA_DEVICE_MEMORY_LIMIT_{n}": f"{size * factor}m" for n, size in enumerate(cards.values())}
            Path("/tmp/vgpulock").mkdir(exist_ok=True)
            mounts = {"/usr/local/vgpu/libvgpu.so": f"{hook}/libvgpu.so", "/tmp/vgpulock": "/tmp/vgpulock"}
            listed = kubelet.listing(list(cards), _strategy())
            return [kubelet.Grant(listed.variables | limits, listed.mounts | mounts)]
    raise kubelet.RefusalError("cannot get valid pod")


def _counted(names: vgpu.Dialect, register: str, ids: list[str], factor: int, hook: str) -> kubelet.Plugin:
    patch = {"metadata": {"annotations": {names.register: register}}}
    report = partial(api.call, "PATCH", f"nodes/{os.environ['NODE_NAME']}", patch)
    return kubelet.Plugin(names.count, "nvidia-gpu.sock", ids, partial(_allocate, names, factor, hook), report)


def _ids(cards: list[Object], infix: str, count: int) -> list[str]:
    return [f"{card['uuid']}{infix}{number}" for card in cards for number in range(count)]


def _volcano(cards: list[Object], words: list[str]) -> list[kubelet.Plugin]:
    flags = {**VOLCANO_FLAGS, **process.given(words, VOLCANO_FLAGS)}
    config = api.call("GET", "namespaces/kube-system/configmaps/volcano-vgpu-device-config")
    nvidia = yaml.safe_load(config["data"]["device-config.yaml"])["nvidia"]
    split, factor = flags["device-split-count"], flags["gpu-memory-factor"]
    register = "".join(f"{c['uuid']},{split},{c['memory'] // factor},NVIDIA-{c['name']},true,hami-core:" for c in cards)
    only_counted = {
        nvidia["resourceMemoryName"]: [one for c in cards for one in _ids([c], "-memory-", c["memory"] // factor)],
        nvidia["resourceCoreName"]: _ids(cards, "-core-", 100 * flags["device-cores-scaling"]),
    }
    return [
        _counted(vgpu.VOLCANO, register, _ids(cards, "-", split), factor, os.environ["HOOK_PATH"]),
        *(
            kubelet.Plugin(name, f"{name.partition('/')[2]}.sock", ids, lambda _containers: [kubelet.Grant()])
            for name, ids in only_counted.items()
        ),
    ]


def _hami(cards: list[Object], words: list[str]) -> list[kubelet.Plugin]:
    nvidia = yaml.safe_load(Path(process.given(words, {"config-file": ""})["config-file"]).read_text())["nvidia"]
    split = nvidia["deviceSplitCount"]
    listed = [{"id": c["uuid"], "index": c["minor"], "count": split, "devmem": c["memory"]} for c in cards]
    return [
        _counted(vgpu.hami(nvidia), json.dumps(listed), _ids(cards, "-", split), 1, f"{os.environ['HOOK_PATH']}/vgpu")
    ]


def main(words: list[str]) -> str | None:
    """Serve the injected cards, as the plugin that the image names."""
    process.exit_on_sigterm()
    if set(_strategy().split(",")) - {"envvar", "volume-mounts"}:
        return f"invalid --device-list-strategy option: {_strategy()}; the lab simulates envvar and volume-mounts"
    if not nvml.INJECTED.exists():
        return NO_NVML
    cards = nvml.view()["cards"]
    kubelet.hold(cards)
    kubelet.serve(*{"hami": _hami, "volcano": _volcano}[os.environ["LAB_VGPU"]](cards, words))
    return None
