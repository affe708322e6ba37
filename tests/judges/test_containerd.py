"""What the real containerd makes of each merged config. It exits 0 on much that is wrong, so its dump is read."""

import functools

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.formats import toml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime import containerd
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime.wanted import Wanted
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.values import dig

from lab.system import write
from tests.judges import programs
from tests.unit.layers.container_runtime.containerd_shapes import (
    BINARY,
    NEWER_TABLES,
    OLD_SHIM,
    OTHER_NAME,
    ROOT,
    SHAPES,
    V2,
    V3,
    Shape,
    written,
)

WANTED = Wanted(nvidia_binary=BINARY, nvidia_default=True, systemd_cgroup=True, enable_cri=True)


@pytest.fixture(scope="module", params=programs.PACKAGES)
def daemon(request):
    return programs.program(request.param, "usr/bin/containerd")


def run_dump(daemon, folder, files):
    for path, file in files.items():
        write(folder / path.lstrip("/"), file["text"].replace('"/etc/containerd', f'"{folder}/etc/containerd'))
    return daemon("--config", folder / ROOT.lstrip("/"), "config", "dump")


def dump(daemon, folder, files):
    done = run_dump(daemon, folder, files)
    assert done.returncode == 0, done.stderr
    return toml.load(done.stdout, "the dump")


def merge(daemon, shape, wanted=WANTED):
    return containerd.merge(shape.files(), ROOT, wanted, daemon.version[0], daemon_version=daemon.version)


def option(runtime, name):
    (value,) = (value for key, value in runtime["options"].items() if key.lower() == name.lower() and value)
    return value


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_shape(daemon, shape, tmp_path):
    if not shape.is_merged(daemon.version):
        with pytest.raises(FleetError, match=shape.refused):
            merge(daemon, shape)
        assert not shape.fatal or run_dump(daemon, tmp_path, shape.files()).returncode
        return

    loaded = dump(daemon, tmp_path, written(shape.files(), merge(daemon, shape)))
    section = loaded["plugins"][V3 if daemon.version >= (2,) else V2]["containerd"]
    nvidia, runc = section["runtimes"]["nvidia"], section["runtimes"]["runc"]
    assert section["default_runtime_name"] == "nvidia"
    assert not dig(section, "default_runtime", "runtime_type")
    assert (nvidia["runtime_type"], option(nvidia, "BinaryName")) == ("io.containerd.runc.v2", BINARY)
    assert runc["runtime_type"].startswith("io.containerd.runc.")
    assert option(nvidia, "SystemdCgroup") is option(runc, "SystemdCgroup") is True
    assert not dig(loaded, "plugins", V2, "systemd_cgroup")
    assert not [name for name in loaded["disabled_plugins"] if "cri" in name]


def test_own_default_config_changes_only_in_our_keys(daemon, tmp_path):
    shape = Shape(daemon("config", "default").stdout)
    before = dict(toml.leaves((), dump(daemon, tmp_path, shape.files())))
    after = dict(toml.leaves((), dump(daemon, tmp_path, written(shape.files(), merge(daemon, shape)))))
    differing = {path for path in before | after if before.get(path) != after.get(path) and "nvidia" not in path}
    assert {path[-1] for path in differing} == {"default_runtime_name", "SystemdCgroup"}


@pytest.mark.parametrize("own", [False, True], ids=["debian", "own default"])
def test_settings_for_kubelet_reach_the_plugin_that_reads_them(daemon, own, tmp_path):
    shape = Shape(daemon("config", "default").stdout) if own else SHAPES["debian"]
    options = {"registry": {"config_path": "/certs"}, "enable_selinux": True}
    wanted = Wanted(sandbox_image="mirror.example/pause:3.10", upstream_cni=True, options=options)
    plugin = functools.partial(
        dig, dump(daemon, tmp_path, written(shape.files(), merge(daemon, shape, wanted))), "plugins"
    )
    runtime, images = (V3, "io.containerd.cri.v1.images") if daemon.version >= (2,) else (V2, V2)
    assert (plugin(images, "sandbox_image") or plugin(images, "pinned_images", "sandbox")) == wanted.sandbox_image
    assert plugin(images, "registry", "config_path") == "/certs"
    assert plugin(runtime, "enable_selinux") is True
    assert "/opt/cni/bin" in (plugin(runtime, "cni", "bin_dirs") or [plugin(runtime, "cni", "bin_dir")])


@pytest.mark.parametrize(("text", "default"), [(NEWER_TABLES, "nvidia"), (OLD_SHIM, "nvidia"), (OTHER_NAME, "gpu")])
def test_files_from_the_field_give_containerd_2_a_default_that_runs_nvidias_program(text, default, tmp_path):
    daemon, shape = programs.program("sid", "usr/bin/containerd"), Shape(text)
    files = written(shape.files(), merge(daemon, shape))
    section = dump(daemon, tmp_path, files)["plugins"][V3]["containerd"]
    assert section["default_runtime_name"] == default
    for runtime in (section["runtimes"][name] for name in (default, "nvidia")):
        found = runtime["runtime_type"], option(runtime, "BinaryName"), option(runtime, "SystemdCgroup")
        assert found == ("io.containerd.runc.v2", BINARY, True)
    assert merge(daemon, Shape(files[ROOT]["text"])).changes == []


def test_dockers_stock_file_keeps_cri_off_where_no_kubelet_needs_it(tmp_path):
    daemon, shape = programs.program("sid", "usr/bin/containerd"), Shape('disabled_plugins = ["cri"]\n')
    result = merge(daemon, shape, Wanted(nvidia_binary=BINARY, nvidia_default=True))
    loaded = dump(daemon, tmp_path, written(shape.files(), result))
    assert loaded["disabled_plugins"] == [V2]
    assert loaded["plugins"][V3]["containerd"]["default_runtime_name"] == "nvidia"
