"""CRI-O's drop-in."""

from dataclasses import replace

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.formats import toml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime import crio
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime.wanted import Wanted
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

BINARY = "/usr/bin/nvidia-container-runtime"
WANTED = Wanted(nvidia_binary=BINARY, nvidia_default=True)
DROPPED = {"nvidia_default": False, "drop_default": True}
CONMON = "/usr/libexec/crio/conmon"
PACKAGE = {
    f"{crio.MAIN}.d/10-crio.conf": f"""[crio.runtime]
default_runtime = "crun"

[crio.runtime.runtimes.crun]
runtime_path = "/usr/libexec/crio/crun"
runtime_root = "/run/crun"
monitor_path = "{CONMON}"

[crio.runtime.runtimes.runc]
runtime_path = "/usr/libexec/crio/runc"
"""
}
CTK = f"{crio.MAIN}.d/99-nvidia.toml"
NVIDIA = f'[crio.runtime.runtimes.nvidia]\nruntime_path = "{BINARY}"\nruntime_type = "oci"\n'
KATA = '[crio.runtime]\ndefault_runtime = "kata"\n[crio.runtime.runtimes.kata]\nruntime_type = "vm"\n'


def merge(texts, daemon=(), **wanted):
    files = {path: {"text": text} for path, text in {crio.DROP_IN: "", crio.MAIN: "", **texts}.items()}
    return crio.merge(files, replace(WANTED, **wanted), daemon)


def read(result):
    return toml.load(result.text, "result")["crio"]["runtime"]


def test_drop_in_takes_the_default_runtimes_settings_but_not_its_program():
    result = merge(PACKAGE)
    nvidia = {"runtime_path": BINARY, "runtime_type": "oci", "runtime_root": "/run/crun", "monitor_path": CONMON}
    assert (result.path, read(result)) == (crio.DROP_IN, {"default_runtime": "nvidia", "runtimes": {"nvidia": nvidia}})
    assert result.runtimes == {"default": "nvidia", "names": ["nvidia"]}


@pytest.mark.parametrize("texts", [{}, PACKAGE, {**PACKAGE, CTK: NVIDIA}])
@pytest.mark.parametrize("wanted", [{}, DROPPED])
def test_second_merge_changes_nothing(texts, wanted):
    first = merge(texts, **wanted)
    again = merge({**texts, crio.DROP_IN: first.text}, **wanted)
    assert first.changes
    assert (again.text, again.changes) == (first.text, [])


def test_complete_work_of_nvidia_ctk_is_adopted():
    assert merge({CTK: f'[crio.runtime]\ndefault_runtime = "nvidia"\n{NVIDIA}'}).changes == []


def test_entry_that_cannot_find_conmon_is_repeated_in_full():
    nvidia = read(merge({**PACKAGE, CTK: NVIDIA}))["runtimes"]["nvidia"]
    assert nvidia == {"runtime_path": BINARY, "runtime_type": "oci", "monitor_path": CONMON}


def test_entry_does_not_inherit_the_default_runtimes_program():
    result = merge({CTK: NVIDIA + "inherit_default_runtime = true\n"})
    assert read(result)["runtimes"]["nvidia"]["inherit_default_runtime"] is False


@pytest.mark.parametrize(
    ("texts", "daemon", "default"),
    [
        (PACKAGE, (1, 30, 0), "crun"),
        ({crio.MAIN: '[crio.runtime]\ndefault_runtime = "runc"\n'}, (), "runc"),
        ({}, (1, 30, 0), "runc"),
        ({}, (1, 31, 0), "crun"),
    ],
)
def test_dropped_default_goes_back_to_the_one_before(texts, daemon, default):
    result = merge({**texts, crio.DROP_IN: merge(texts, daemon).text}, daemon, **DROPPED)
    assert read(result)["default_runtime"] == result.runtimes["default"] == default


def test_main_file_comes_first_wherever_it_is():
    assert merge({"/opt/crio.conf": KATA, **PACKAGE}).runtimes["default"] == "nvidia"


def test_another_default_gives_way_on_request():
    assert read(merge({crio.MAIN: KATA}, replace_default=True))["default_runtime"] == "nvidia"


def test_secret_in_an_inherited_setting_is_written_but_not_shown():
    result = merge({crio.MAIN: '[crio.runtime.runtimes.crun]\nmonitor_env = ["KEY=hunter2"]\n'})
    assert "hunter2" in result.text
    assert "hunter2" not in str(result.changes)


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        (crio.MAIN, KATA, "makes kata the default"),
        (f"{crio.DROP_IN}.bak", '[crio.runtime]\ndefault_runtime = "crun"\n', "reads it after"),
        (CTK, "[crio", "not valid TOML"),
        (CTK, "[crio.runtime]\nruntimes = 1\n", "runtimes is not a table"),
    ],
)
def test_refusal_names_file_and_cause(path, text, cause):
    with pytest.raises(FleetError, match=f"{path}.*{cause}"):
        merge({path: text})


def test_undefined_default_is_refused():
    with pytest.raises(FleetError, match="no file defines it"):
        merge({crio.MAIN: '[crio.runtime]\ndefault_runtime = "kata"\n'}, nvidia_default=False)
