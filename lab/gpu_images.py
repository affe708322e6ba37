"""The stand-in images of the device plugins and schedulers, each with upstream's command and variables."""

import shutil
from functools import partial
from pathlib import Path

import yaml

from lab import debian, image_layers, layout, programs
from lab.cache import cached
from lab.oci import Store
from lab.system import link, write

SOURCES = layout.SOURCE / "standins/cluster"
# Volcano 1.9 moved the switch for sharing, so there is one version from each side.
VOLCANO = ("v1.15.1", "v1.8.2")
VISIBLE = "NVIDIA_VISIBLE_DEVICES=all"
ADMISSION = "/usr/bin/gpu-admission --address=0.0.0.0:3456 --v=$LOG_LEVEL --logtostderr=true $EXTRA_FLAGS"
START_MANAGER = """\
#!/bin/sh
set -eu
exec /usr/bin/gpu-manager --v=$LOG_LEVEL --hostname-override=$NODE_NAME --share-mode=true --query-addr=0.0.0.0 \\
    --log-dir=/var/log/gpu-manager --volume-config=/etc/gpu-manager/volume.conf \\
    --extra-config=/etc/gpu-manager/extra-config.json ${EXTRA_FLAGS:-}
"""


def _sources() -> list[Path]:
    return sorted(SOURCES.glob("*.py"))


def _shared(root: Path) -> None:
    for source in _sources():
        write(root / layout.STANDINS / "lab/standins/cluster" / source.name, source.read_text())
    # PyYAML needs none of its compiled parts, so the controller's copy runs on the images' Python.
    only_source = shutil.ignore_patterns("*.so", "__pycache__")
    shutil.copytree(Path(yaml.__file__).parent, root / layout.STANDINS / "yaml", ignore=only_source)
    (root / "run").mkdir()
    link(root / "var/run", "../run")


def _commands(modules: dict[str, str], scripts: dict[str, str], root: Path) -> None:
    launchers = {path: programs.launcher(f"cluster.{module}") for path, module in modules.items()}
    for path, content in (launchers | scripts).items():
        write(root / path, content, 0o755)


def _build(folder: Path) -> None:
    store = Store(folder)
    grpc = store.layer(partial(image_layers.grpc, debian.image_parts()))
    base = [*image_layers.scripted(store), store.layer(_shared)]

    def image(
        name: str, modules: dict[str, str], env: list[str], scripts: dict[str, str] | None = None, **start: list[str]
    ) -> None:
        plugin = [grpc] if any(word in name for word in ("plugin", "manager", "hami", "dcgm", "dra-driver")) else []
        store.image(name, [*base, *plugin, store.layer(partial(_commands, modules, scripts or {}))], env, **start)

    image(
        "nvidia/k8s-device-plugin:v0.20.0",
        {
            "usr/bin/nvidia-device-plugin": "nvidia_plugin",
            "usr/bin/mps-control-daemon": "mps_daemon",
            "usr/bin/config-manager": "config_manager",
        },
        [VISIBLE, "NVIDIA_DRIVER_CAPABILITIES=compute,utility"],
        Entrypoint=["nvidia-device-plugin"],
    )
    utility = [VISIBLE, "NVIDIA_DRIVER_CAPABILITIES=utility"]
    name = "gpushare-device-plugin-v2"
    modules = {f"usr/bin/{name}": "gpushare_plugin"}
    image("acs/k8s-gpushare-plugin:v2-1.11-aff8a23", modules, utility, Cmd=[name, "-logtostderr"])
    name = "gpushare-sche-extender"
    image("acs/k8s-gpushare-schd-extender:1.11-d170d8a", {f"usr/bin/{name}": "gpushare_extender"}, [], Cmd=[name])
    name = "volcano-device-plugin"
    modules = {f"usr/bin/{name}": "volcano_plugin"}
    image(f"volcanosh/{name}:v1.0.0", modules, utility, Entrypoint=[name])
    image(f"volcanosh/{name}:lab", modules, [*utility, "LAB_VOLCANO_PLUGIN=own"], Entrypoint=[name])
    library = {"k8s-vgpu/lib/nvidia/libvgpu.so": "The lab's stand-in for HAMi-core.\n"}
    name = "volcano-vgpu-device-plugin"
    modules = {f"usr/bin/{name}": "vgpu_plugin"}
    image(f"projecthami/{name}:v1.12.0", modules, [*utility, "LAB_VGPU=volcano"], library, Entrypoint=[name])
    modules = {"usr/bin/nvidia-device-plugin": "vgpu_plugin", "usr/bin/scheduler": "hami_scheduler"}
    image("projecthami/hami:v2.10.0", modules, [*utility, "LAB_VGPU=hami"], library)
    for name, driver in (("rocm/k8s-device-plugin:1.31.0.9", "amdgpu"), ("intel/intel-gpu-plugin:0.36.0", "i915")):
        image(name, {"plugin": "drm_plugin"}, [], Entrypoint=["/plugin", driver])
    name = "nvidia/k8s/dcgm-exporter:4.5.3-4.8.2-distroless"
    image(name, {"exporter": "dcgm_exporter"}, utility, Entrypoint=["/exporter"])
    image("dra-driver-nvidia/dra-driver-nvidia-gpu:v0.4.1", {"usr/bin/gpu-kubelet-plugin": "dra_plugin"}, [])
    name = "k8s-rdma-shared-dp"
    image("mellanox/k8s-rdma-shared-dev-plugin:v1.5.3", {f"usr/bin/{name}": "rdma_plugin"}, [], Cmd=[name])
    for version in VOLCANO:
        image(
            f"volcanosh/vc-scheduler:{version}",
            {"vc-scheduler": "volcano_scheduler"},
            [f"LAB_VOLCANO_VERSION={version}"],
            Entrypoint=["/vc-scheduler"],
        )
    image(
        "tkestack/gpu-manager:lab",
        {"usr/bin/gpu-manager": "gpu_manager"},
        [],
        {"start.sh": START_MANAGER},
        Cmd=["/start.sh"],
    )
    image(
        "tkestack/gpu-admission:lab",
        {"usr/bin/gpu-admission": "gpu_admission"},
        [],
        {"bin/bash": '#!/bin/sh\nexec /bin/sh "$@"\n'},
        Cmd=["/bin/bash", "-c", ADMISSION],
    )


def build() -> Path:
    """Return a store with the images."""
    return cached("images-gpu", (Path(__file__), *_sources(), *image_layers.inputs(), yaml.__version__), _build)
