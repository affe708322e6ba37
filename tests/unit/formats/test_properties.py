"""On seeded random files, a merge changes only our keys and a second merge changes nothing."""

import json
from random import Random

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.formats import toml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime import containerd, docker
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime.wanted import Wanted
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_toolkit import config as toolkit
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.values import dig

from tests.unit.layers.container_runtime import random_files
from tests.unit.layers.container_runtime.containerd_shapes import (
    BINARY,
    DROP_IN,
    IMPORTS,
    ROOT,
    SECRET,
    V2,
    V3,
    written,
)

CASES = 100  # for each seed
pytestmark = pytest.mark.parametrize("seed", range(5))


def wanted(random):
    default = random.random() < 0.6
    systemd = random.choice([True, False, None])
    return Wanted(BINARY, default, drop_default=not default, systemd_cgroup=systemd, enable_cri=True)


def differing(before, after):
    old, new = dict(toml.leaves((), before)), dict(toml.leaves((), after))
    return {path for path in old | new if repr(old.get(path)) != repr(new.get(path))}


def is_in_order(parts, whole):
    remaining = iter(whole)
    return all(part in remaining for part in parts)


def test_docker(seed):
    random = Random(seed)
    for __ in range(CASES):
        before, asked = random_files.docker_settings(random), wanted(random)
        text = random_files.as_json(random, before)
        result = docker.merge({"text": text}, "daemon.json", asked, [])
        after = json.loads(result.text)
        nvidia = ("runtimes", "nvidia")
        assert differing(before, after) <= {("default-runtime",), (*nvidia, "path"), (*nvidia, "runtimeArgs")}, text
        assert dig(after, *nvidia, "path") == dig(before, *nvidia, "path", default=BINARY)
        assert (after.get("default-runtime") == "nvidia") == asked.nvidia_default
        assert is_in_order("".join(text.replace('"runc"', "").split()), result.text), text
        assert SECRET not in str((result.changes, result.notes))
        again = docker.merge({"text": result.text}, "daemon.json", asked, [])
        assert (again.text, again.changes) == (result.text, [])


def is_ours(path):
    runc = [("runtimes", "runc", "runtime_type"), ("runtimes", "runc", "options", "SystemdCgroup")]
    inside = path[3:] in [("default_runtime_name",), *runc] or path[3:5] == ("runtimes", "nvidia")
    return path == ("disabled_plugins",) or (path[:1] + path[2:3] == ("plugins", "containerd") and inside)


def test_containerd(seed):
    random = Random(seed)
    for __ in range(CASES):
        version, major = random.choice([(1, 1), (2, 1), (2, 2), (3, 2), (4, 2)])
        text, asked = random_files.as_toml(random, random_files.containerd_settings(random, version)), wanted(random)
        result = containerd.merge({ROOT: {"text": text}}, ROOT, asked, major)
        before, after = toml.load(text, "before"), toml.load(result.text, "after")
        assert all(map(is_ours, differing(before, after))), text
        assert after.get("disabled_plugins", []) == [name for name in before.get("disabled_plugins", []) if name != V2]

        section = after["plugins"][{1: "cri", 2: V2}.get(version, V3)]["containerd"]
        assert section.get("default_runtime_name", "runc") == ("nvidia" if asked.nvidia_default else "runc")
        assert section["runtimes"]["nvidia"]["options"]["BinaryName"] == BINARY
        if asked.systemd_cgroup is not None:
            for runtime in (section["runtimes"]["runc"], section["runtimes"]["nvidia"]):
                assert dig(runtime, "options", "SystemdCgroup", default=False) is asked.systemd_cgroup

        ours = ("SystemdCgroup", "BinaryName", "default_runtime_name", "disabled_plugins", "containerd", "{", "]")
        assert is_in_order(
            [line for line in text.splitlines() if not any(word in line for word in ours)], result.text.splitlines()
        ), text
        assert result.text.count("#") == text.count("#")
        assert SECRET not in str((result.changes, result.notes))
        again = containerd.merge({ROOT: {"text": result.text}}, ROOT, asked, major)
        assert (again.text, again.changes) == (result.text, [])


def test_containerd_with_an_import(seed):
    random = Random(seed)
    for __ in range(CASES):
        root, drop_in = (random_files.as_toml(random, random_files.containerd_settings(random, 2)) for __ in range(2))
        files = {ROOT: {"text": IMPORTS + root}, DROP_IN: {"text": drop_in}}
        asked, major = wanted(random), random.choice([1, 2])
        after = written(files, containerd.merge(files, ROOT, asked, major))
        for path in files:
            changed = differing(toml.load(files[path]["text"], path), toml.load(after[path]["text"], path))
            assert all(map(is_ours, changed)), files
        again = containerd.merge(after, ROOT, asked, major)
        assert (again.changes, again.companion) == ([], None), files


def test_toolkit(seed):
    random = Random(seed)
    for __ in range(CASES):
        text = random_files.as_toml(random, random_files.table(random))
        result = toolkit.merge({"text": text}, "config.toml", isolate=True)
        changed = differing(toml.load(text, "before"), toml.load(result.text, "after"))
        assert {path[-1].rpartition("-")[2] for path in changed} == {"mounts", "unprivileged", "prefixes"}
        assert is_in_order(text.splitlines(), result.text.splitlines()), text
        assert toolkit.merge({"text": result.text}, "config.toml", isolate=True).text == result.text


def test_damaged_file_is_merged_or_refused_without_its_secret(seed):
    random = Random(seed)
    for __ in range(CASES):
        for text, merge in (
            (
                random_files.as_json(random, random_files.docker_settings(random)),
                lambda file: docker.merge(file, ROOT, wanted(random), []),
            ),
            (
                random_files.as_toml(random, random_files.containerd_settings(random, 2)),
                lambda file: containerd.merge({ROOT: file}, ROOT, wanted(random), 1),
            ),
        ):
            at = random.randrange(len(text))
            damaged = text[:at] + random.choice(["", *"\"'[]{},=.\n#\\"]) + text[at + random.randrange(3) :]
            try:
                shown = str(merge({"text": damaged}).changes)
            except FleetError as error:
                shown = str(error)
                assert ROOT in shown
            assert SECRET not in shown, damaged
