"""Files that are too large or too deep, and the time that a merge may take."""

import time

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime import containerd, crio, docker
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime.wanted import Wanted
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_toolkit import config as toolkit
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

MIB = 1 << 20
WANTED = Wanted(nvidia_binary="/usr/bin/nvidia-container-runtime", nvidia_default=True)
MERGES = {
    "docker": lambda file: docker.merge(file, "/file", WANTED, []),
    "containerd": lambda file: containerd.merge({"/file": file}, "/file", WANTED, 2),
    "crio": lambda file: crio.merge({crio.DROP_IN: file}, WANTED),
    "toolkit": lambda file: toolkit.merge(file, "/file", True),
}
TOML = ["containerd", "crio", "toolkit"]
NESTED_TOML = {
    "arrays": lambda depth: "a = " + "[" * depth + "]" * depth,
    "inline tables": lambda depth: "a = " + "{a = " * depth + "1" + "}" * depth,
    "header": lambda depth: "[" + ".".join("a" * depth) + "]",
    "dotted key": lambda depth: "a." * depth + "a = 1",
    "mixed": lambda depth: "[" + ".".join("a" * 50) + "]\na = " + "[" * (depth - 50) + "]" * (depth - 50),
}


def nested_json(depth):
    return '{"a":' * depth + "1" + "}" * depth


def refused_at_once(name, text, cause):
    start = time.process_time()
    with pytest.raises(FleetError, match=cause):
        MERGES[name]({"text": text})
    assert time.process_time() - start < 2


@pytest.mark.parametrize("name", MERGES)
@pytest.mark.parametrize("text", [" " * (MIB + 1), "é" * (MIB // 2 + 1), "[" * 50 * MIB], ids=["byte", "é", "huge"])
def test_large_file_is_refused(name, text):
    refused_at_once(name, text, "larger than 1 MiB")


@pytest.mark.parametrize("depth", [101, 100_000])
def test_deep_json_is_refused(depth):
    refused_at_once("docker", nested_json(depth), "more than 100 deep")


@pytest.mark.parametrize("name", TOML)
@pytest.mark.parametrize("nested", NESTED_TOML.values(), ids=NESTED_TOML)
@pytest.mark.parametrize("depth", [101, 100_000])
def test_deep_toml_is_refused(name, nested, depth):
    refused_at_once(name, nested(depth), "more than 100 deep")


def test_json_at_the_depth_limit_is_merged():
    assert MERGES["docker"]({"text": nested_json(100)}).changes


@pytest.mark.parametrize("nested", NESTED_TOML.values(), ids=NESTED_TOML)
def test_toml_near_the_depth_limit_is_merged(nested):
    assert MERGES["containerd"]({"text": nested(99)}).changes


def test_brackets_in_strings_and_comments_are_not_nesting():
    assert MERGES["docker"]({"text": '{"a": "\\"' + "[{" * 200 + '"}'}).changes
    assert MERGES["containerd"]({"text": f"a = '{'[{.' * 200}'  # {'[' * 200}"}).changes


@pytest.mark.parametrize(
    ("name", "text"),
    [("docker", '"' + '\\"' * 50_000), ("containerd", "a = " + '"\\' * 50_000)],
    ids=["json", "toml"],
)
def test_broken_strings_cause_no_backtracking(name, text):
    refused_at_once(name, text, "not valid")


@pytest.mark.parametrize(("name", "start"), [("docker", "{}"), ("containerd", "#")])
def test_file_that_the_next_run_would_refuse_is_not_written(name, start):
    with pytest.raises(FleetError, match="would grow larger than 1 MiB"):
        MERGES[name]({"text": start.ljust(MIB)})
