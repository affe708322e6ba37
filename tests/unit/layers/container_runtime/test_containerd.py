"""Merging into containerd's config."""

import functools
import re
from dataclasses import replace

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.formats import toml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime import containerd
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime.wanted import Wanted
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.values import contains, dig, merged

from tests.unit.layers.container_runtime.containerd_shapes import (
    BINARY,
    CRI,
    DEBIAN,
    DROP_IN,
    DUMP,
    IMPORTS,
    KATA,
    MIRRORS,
    NEWER_TABLES,
    NVIDIA,
    OLD_DUMP,
    REGISTRY,
    ROOT,
    RUNC,
    SECRET,
    SHAPES,
    SINGLE_QUOTED,
    V2,
    Shape,
    written,
)

WANTED = Wanted(nvidia_binary=BINARY, nvidia_default=True, systemd_cgroup=True, enable_cri=True)
DAEMONS = [(1, 6, 20), (1, 7, 24), (2, 1, 9), (2, 3, 0)]
CASES = {f"{name} on {daemon[0]}.{daemon[1]}": (shape, daemon) for name, shape in SHAPES.items() for daemon in DAEMONS}
MERGED = {name: (shape, daemon) for name, (shape, daemon) in CASES.items() if shape.is_merged(daemon)}
REFUSED = {name: case for name, case in CASES.items() if name not in MERGED}


def merge(text, major=1, others=None, **wanted):
    return containerd.merge(Shape(text, others or {}).files(), ROOT, replace(WANTED, **wanted), major)


def read(result, *path, table=V2):
    return dig(toml.load(result.text, "result"), "plugins", table, *path)


@pytest.mark.parametrize(("shape", "daemon"), MERGED.values(), ids=MERGED)
def test_shape_is_merged_once_and_keeps_the_rest(shape, daemon):
    files = shape.files()
    result = containerd.merge(files, ROOT, WANTED, daemon[0], daemon_version=daemon)
    before, after = toml.load(files[shape.target]["text"], "before"), toml.load(result.text, "after")
    assert result.path == shape.target

    sources = [toml.load(shape.text, "root"), after] if daemon >= (2,) else [after]
    section = functools.reduce(merged, sources)["plugins"][shape.table]["containerd"]
    nvidia = {"runtime_type": "io.containerd.runc.v2", "options": {"BinaryName": BINARY}}
    assert contains(section, {"default_runtime_name": "nvidia", "runtimes": {"nvidia": nvidia}})
    assert contains(result.runtimes, {"default": "nvidia", "systemd_cgroup": {"runc": True, "nvidia": True}})

    assert after.get("version") == before.get("version", 2 if shape.table == V2 else None)
    assert not any("cri" in name for name in after.get("disabled_plugins", []))
    altered = {path[-1].lower() for path, value in toml.leaves((), before) if dig(after, *path) != value}
    assert altered <= {"disabled_plugins", "default_runtime_name", "systemdcgroup", "systemd_cgroup", "runtime_type"}
    assert re.findall("#[^\r\n]*", result.text) == re.findall("#[^\r\n]*", files[shape.target]["text"])
    assert SECRET not in str((result.changes, result.notes))

    again = containerd.merge(written(files, result), ROOT, WANTED, daemon[0], daemon_version=daemon)
    assert (again.text, again.changes, again.companion) == (result.text, [], None)


@pytest.mark.parametrize(("shape", "daemon"), REFUSED.values(), ids=REFUSED)
def test_shape_is_refused_with_its_file_and_cause(shape, daemon):
    with pytest.raises(FleetError, match=shape.refused) as caught:
        containerd.merge(shape.files(), ROOT, WANTED, daemon[0], daemon_version=daemon)
    assert "/etc/containerd/" in str(caught.value)
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("lower-case systemdCgroup", "spells SystemdCgroup as systemdCgroup"),
        ("runc.v1", "runc has the type io.containerd.runc.v1"),
        ("operator's other runtimes", "nvidia-cdi belongs to the GPU Operator"),
        ("import with one CRI key", f"ignores the CRI settings in {ROOT}"),
    ],
)
def test_what_is_left_as_it_is_gets_a_note(name, note):
    assert note in "\n".join(merge(SHAPES[name].text, 1, SHAPES[name].others).notes)


def test_another_default_gives_way_only_on_request():
    assert merge(KATA, replace_default=True).runtimes["default"] == "nvidia"
    assert merge(KATA, nvidia_default=False, drop_default=True).runtimes["default"] == "kata"


def test_runc_takes_the_default_back():
    text = NVIDIA + f'[{CRI}.containerd]\ndefault_runtime_name = "nvidia"\n'
    section = read(merge(text, nvidia_default=False, drop_default=True, systemd_cgroup=None), "containerd")
    assert section["default_runtime_name"] == "runc"
    assert section["runtimes"]["runc"] == {"runtime_type": "io.containerd.runc.v2"}


def test_old_default_runtime_table_is_retired_for_nvidia():
    result = merge(OLD_DUMP, systemd_cgroup=None)
    assert read(result, "containerd", "default_runtime", "runtime_type", table="cri") == ""
    assert read(result, "systemd_cgroup", table="cri") is False
    assert result.runtimes == {"default": "nvidia", "systemd_cgroup": {"runc": True, "nvidia": True}}


def test_old_default_runtime_table_stays_beside_a_runtime_class():
    result = merge(OLD_DUMP, nvidia_default=False)
    assert contains(toml.load(result.text, "after"), toml.load(OLD_DUMP, "before"))
    assert (result.runtimes["default"], result.runtimes["systemd_cgroup"]["nvidia"]) == ("default", True)


def test_line_endings_stay():
    assert merge(DUMP.replace("\n", "\r\n")).text == merge(DUMP).text.replace("\n", "\r\n")


def test_nvidia_copies_runc_and_the_old_cgroup_switch_stays_off():
    result = merge(DUMP.replace("IoUid = 0", "IoUid = 7"))
    assert read(result, "containerd", "runtimes", "nvidia", "options", "IoUid") == 7
    assert read(result, "systemd_cgroup") is False


def test_cgroup_switch_gets_no_second_spelling():
    result = merge(DUMP.replace("SystemdCgroup", "systemdCgroup"))
    for name in ("runc", "nvidia"):
        options = read(result, "containerd", "runtimes", name, "options")
        assert {key: value for key, value in options.items() if "group" in key} == {"systemdCgroup": True}


@pytest.mark.parametrize(
    ("key", "major", "expected"),
    [
        ("binaryName", 1, {"binaryName": BINARY}),
        ("binaryname", 1, {"binaryname": BINARY}),
        ("Binaryname", 2, {"Binaryname": BINARY}),
        ("Binaryname", 1, {"Binaryname": BINARY, "BinaryName": BINARY}),
    ],
)
def test_binary_is_set_under_the_spelling_that_containerd_reads(key, major, expected):
    result = merge(DUMP.replace('BinaryName = ""', f'{key} = "/opt/runc"'), major)
    options = read(result, "containerd", "runtimes", "nvidia", "options")
    assert {name: value for name, value in options.items() if "inary" in name} == expected
    assert merge(result.text, major).changes == []


def test_stub_stays_version_1_while_it_disables_cri():
    assert "version" not in toml.load(merge('disabled_plugins = ["cri"]', enable_cri=False).text, "result")


@pytest.mark.parametrize("major", [1, 2])
def test_root_takes_the_version_of_its_import(major):
    others = {DROP_IN: "version = 2\n"}
    result = merge(IMPORTS, major, others)
    assert (result.path, toml.load(result.text, "result")["version"]) == (ROOT, 2)
    assert merge(result.text, major, others).changes == []


@pytest.mark.parametrize("systemd", [True, False])
def test_nvidia_follows_runc_when_no_cgroup_driver_is_asked(systemd):
    text = DUMP.replace("SystemdCgroup = false", f"SystemdCgroup = {str(systemd).lower()}")
    assert merge(text, systemd_cgroup=None).runtimes["systemd_cgroup"] == {"runc": systemd, "nvidia": systemd}


def test_plain_worker_gets_no_nvidia():
    assert merge("", nvidia_binary=None, nvidia_default=False).runtimes == {
        "default": "runc",
        "systemd_cgroup": {"runc": True},
    }


def test_own_nvidia_binary_is_kept():
    result = merge(NVIDIA.replace("/usr/bin", "/opt"))
    assert read(result, "containerd", "runtimes", "nvidia", "options", "BinaryName") == "/opt/nvidia-container-runtime"


@pytest.mark.parametrize(
    ("current", "wanted", "expected"),
    [
        ("registry.k8s.io/pause:3.6", "mirror.example/pause:3.10", "mirror.example/pause:3.10"),
        ("registry.k8s.io/pause:3.6", "registry.k8s.io/pause:3.10", "registry.k8s.io/pause:3.6"),
        ("own.example/pause:1", "mirror.example/pause:3.10", "own.example/pause:1"),
    ],
)
def test_sandbox_image(current, wanted, expected):
    assert (
        read(merge(DUMP.replace("registry.k8s.io/pause:3.6", current), sandbox_image=wanted), "sandbox_image")
        == expected
    )
    result = merge(SINGLE_QUOTED.replace("registry.k8s.io/pause:3.10", current), 2, sandbox_image=wanted)
    assert read(result, "pinned_images", "sandbox", table="io.containerd.cri.v1.images") == expected


@pytest.mark.parametrize(("upstream", "folder"), [(True, "/opt/cni/bin"), (False, "/usr/lib/cni")])
def test_debians_cni_folder(upstream, folder):
    assert read(merge(DEBIAN, upstream_cni=upstream), "cni", "bin_dir") == folder


@pytest.mark.parametrize(
    "registry",
    [
        {"configs": {"r.example": {"auth": {"password": SECRET}}}},
        {"mirrors": {"r.example": {"endpoint": [f"https://me:{SECRET}@m.example"]}}},
    ],
)
def test_password_in_options_is_written_but_not_shown(registry):
    result = merge(DEBIAN, options={"registry": registry})
    assert read(result, "registry") == registry
    assert SECRET not in str(result.changes)


@pytest.mark.parametrize(
    "pattern", ["/etc/containerd/conf.d/*.toml", "conf.d/99-nvidia.toml", "./conf.d/../conf.d/99-nvidia.toml"]
)
def test_on_1x_the_last_import_with_a_cri_table_gets_everything(pattern):
    others = {
        DROP_IN: f'version = 2\n[{CRI}.registry]\nconfig_path = "/certs"\n',
        "/etc/containerd/config.d/z.toml": NVIDIA,
    }
    result = merge(f'imports = ["{pattern}"]\n{merge(DUMP).text.replace("imports = []", "")}', 1, others)
    assert result.path == DROP_IN
    assert set(read(result, "containerd", "runtimes")) == {"runc", "nvidia"}


def test_on_2x_imports_are_merged_by_key():
    assert merge(IMPORTS + merge(DEBIAN).text, 2, {DROP_IN: REGISTRY}).changes == []


@pytest.mark.parametrize("major", [1, 2])
def test_root_gets_what_nvidia_ctk_would_otherwise_undo(major):
    companion = merge(IMPORTS + DEBIAN, major, {DROP_IN: NVIDIA}).companion
    assert (companion.path, companion.text) == (ROOT, IMPORTS + merge(DEBIAN).text)


def test_root_is_spared_where_the_import_is_the_users_own():
    assert merge(IMPORTS + DEBIAN, 1, {"/etc/containerd/conf.d/mine.toml": NVIDIA}).companion is None


def test_root_enables_cri_even_if_the_import_is_right():
    result = merge(f'{IMPORTS}version = 2\ndisabled_plugins = ["{V2}"]\n', 1, {DROP_IN: merge(NVIDIA).text})
    assert (result.changes, result.companion.changes) == ([], ["disabled_plugins = []"])


def test_drop_in_without_a_version_takes_that_of_the_root():
    result = merge(IMPORTS + DEBIAN, 1, {DROP_IN: REGISTRY.replace("version = 2", "")})
    assert (result.path, read(result, "containerd", "default_runtime_name")) == (DROP_IN, "nvidia")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2\n\n[plugins\n", r"not valid TOML.*line 3.*\nMend"),
        ("version\u00a0= 2", r"invisible character U\+00A0 at line 1, column 8"),
        ("version = 2\rroot = '/a'\r", r"invisible character U\+000D at line 1, column 12"),
        ('version = "2"', r"version = '2'.*\nCorrect"),
        ("version = 2\nplugins = 1", r"plugins is not a table.*\nMend"),
        (f"version = 2\n[[{CRI}.containerd.runtimes.runc]]", r"runc is not a table.*\nMend"),
        ('disabled_plugins = "cri"', r"not a list of strings.*\nMend"),
        (f'version = 2\n[{CRI}.containerd.runtimes.runc]\n{RUNC}\nruntime_root = "/a"', r"runtime_root.*\nRemove"),
    ],
    ids=lambda value: value[:30],
)
def test_refusal_names_file_cause_and_remedy(text, message):
    with pytest.raises(FleetError, match=message) as caught:
        merge(text)
    assert ROOT in str(caught.value)


def test_undefined_default_is_refused():
    with pytest.raises(FleetError, match="makes kata the default runtime but does not define it"):
        merge(KATA.replace("runtimes.kata", "runtimes.other"), nvidia_default=False)


def test_broken_import_is_named():
    with pytest.raises(FleetError, match=f"{DROP_IN} is not valid TOML"):
        merge(IMPORTS + DEBIAN, 1, {DROP_IN: "<html>"})


def test_unreadable_file_is_named():
    with pytest.raises(FleetError, match=f"{ROOT} can't be used: it is not UTF-8"):
        containerd.merge({ROOT: {"error": "it is not UTF-8"}}, ROOT, WANTED, 1)


@pytest.mark.parametrize("daemon", [(2, 1, 9), (2, 2, 0), (2, 2, 1), (2, 2, 2)])
def test_mirrors_are_refused_on_the_two_releases_that_have_a_config_path_by_default(daemon):
    arguments = (Shape(NVIDIA + MIRRORS).files(), ROOT, WANTED, 2, daemon)
    if daemon in ((2, 2, 0), (2, 2, 1)):
        with pytest.raises(FleetError, match=r"registry\.mirrors.*\n.*2\.2\.2"):
            containerd.merge(*arguments)
    else:
        assert MIRRORS in containerd.merge(*arguments).text


def test_the_filter_merges_under_containerd_2s_tables_where_a_file_of_version_2_has_them():
    assert V2 not in containerd.merge_alone({"text": NEWER_TABLES}, "config.toml", WANTED).text


def test_the_oldest_shim_is_refused_under_containerd_2():
    with pytest.raises(FleetError, match="which containerd 2 lacks"):
        merge(NVIDIA.replace("runc.v2", "runtime.v1.linux"), major=2)
