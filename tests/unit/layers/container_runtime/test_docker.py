"""Merging into Docker's daemon.json."""

import json
from dataclasses import replace

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime import docker
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime.wanted import Wanted
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.values import contains

from tests.unit.layers.container_runtime.docker_shapes import (
    ANOTHER_DEFAULT,
    BINARY,
    CONFLICTS,
    LEFT_TO_DOCKERD,
    MERGED,
    PATH,
    REFUSED,
    SECRET,
    SETTINGS,
    USUAL,
)

WANTED = Wanted(nvidia_binary=BINARY, nvidia_default=True)
OURS = {"runtimes": {"nvidia": {"path": BINARY, "runtimeArgs": []}}, "default-runtime": "nvidia"}
ACCEPTED = MERGED | {name: text for name, (text, __) in LEFT_TO_DOCKERD.items()}


def merge(text, flags=(), **wanted):
    return docker.merge({"text": text}, PATH, replace(WANTED, **wanted), list(flags))


@pytest.mark.parametrize("text", ACCEPTED.values(), ids=ACCEPTED)
def test_shape_is_merged_once_and_keeps_the_rest(text):
    result = merge(text)
    before, after = json.loads(text.strip("\ufeff \n\t") or "{}"), json.loads(result.text)
    assert after["default-runtime"] == result.runtimes["default"] == "nvidia"
    assert after["runtimes"]["nvidia"]["path"] == result.binary != ""
    assert contains(after, {key: value for key, value in before.items() if value and key != "default-runtime"})
    assert list(after) == list(before | OURS)
    assert SECRET not in str((result.changes, result.notes))
    again = merge(result.text)
    assert (again.text, again.changes) == (result.text, [])


@pytest.mark.parametrize(("text", "cause"), REFUSED.values(), ids=REFUSED)
def test_shape_is_refused_with_its_file_and_cause(text, cause):
    with pytest.raises(FleetError, match=cause) as caught:
        merge(text)
    assert PATH in str(caught.value)
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize("indent", [None, 2, 4, "\t"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_new_keys_are_laid_out_like_the_rest(indent, newline):
    def text(settings):
        return (json.dumps(settings, indent=indent) + "\n").replace("\n", newline)

    assert merge(text(SETTINGS)).text == text(SETTINGS | OURS)


@pytest.mark.parametrize("name", ["bare path", "absolute path", "args of nvidia-ctk"])
def test_equivalent_entry_is_kept_without_a_word(name):
    result = merge(MERGED[name], nvidia_default=False)
    assert (result.text, result.notes) == (MERGED[name], [])


@pytest.mark.parametrize(("name", "note"), [("wrapper", "is /opt/wrap, not"), ("operator", "the GPU Operator")])
def test_different_entry_is_kept_and_reported(name, note):
    result = merge(MERGED[name], nvidia_default=False)
    assert result.text == MERGED[name]
    assert note in result.notes[0]


def test_another_default_gives_way_only_on_request():
    assert merge(ANOTHER_DEFAULT, replace_default=True).runtimes["default"] == "nvidia"
    assert merge(ANOTHER_DEFAULT, nvidia_default=False, drop_default=True).runtimes["default"] == "kata"


def test_dropped_default_is_written_as_runc_because_a_reload_misses_a_deleted_key():
    result = merge(merge(USUAL).text, nvidia_default=False, drop_default=True)
    assert json.loads(result.text)["default-runtime"] == "runc"


def test_undefined_default_is_refused():
    with pytest.raises(FleetError, match=r"kata, which .* does not define"):
        merge('{"default-runtime": "kata"}', nvidia_default=False)


@pytest.mark.parametrize(("text", "flags", "key"), CONFLICTS)
def test_option_that_is_also_a_flag_is_refused(text, flags, key):
    with pytest.raises(FleetError, match=f'"{key}" is set in {PATH}, and as --'):
        merge(text, flags)


def test_stock_unit_conflicts_with_nothing():
    assert merge(USUAL, ["-H", "fd://", "--containerd=/run/containerd/containerd.sock"]).text == merge(USUAL).text


def test_flags_that_do_the_whole_job_leave_the_file_alone():
    assert merge(USUAL, ["--add-runtime", f"nvidia={BINARY}", "--default-runtime=nvidia"]).changes == []


def test_runtime_from_a_flag_is_repeated_so_that_it_outlives_the_reload():
    assert json.loads(merge("", ["--add-runtime=kata=/opt/kata"]).text)["runtimes"]["kata"] == {"path": "/opt/kata"}


def test_default_by_flag_is_refused():
    with pytest.raises(FleetError, match=r"--default-runtime=runc.*\nRemove that flag"):
        merge("", ["--default-runtime", "runc"])


@pytest.mark.parametrize(
    "text", ['{"a": "\x7f\x85"}', '{"a"\n:\n1}', '{"' + "k" * 2000 + '": 1}'], ids=["control", "colon", "key"]
)
def test_json_that_is_no_yaml_is_merged(text):
    assert json.loads(merge(text).text) == json.loads(text) | OURS


def test_a_new_file_is_indented():
    assert merge("").text == json.dumps(OURS, indent=4) + "\n"
