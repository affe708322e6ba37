"""CUDA toolkits side by side, and what preflight knows of each release."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common import cuda_releases

from tests.unit.action.task import Task
from tests.unit.clusters import assert_refused, host_plan
from tests.unit.hosts import V100, card, standalone, working_driver


def cuda_plan(variables, releases=(), default="", **facts):
    found = {"cuda__releases": list(releases), "cuda__default": default, "cuda__link": default and f"cuda-{default}"}
    return host_plan(standalone(variables, **{**working_driver(), **found, **facts}))


@pytest.mark.parametrize(
    ("release", "machine", "path"),
    [
        ("12.4", "x86_64", "12.4.1/local_installers/cuda_12.4.1_550.54.15_linux.run"),
        ("12.8.0", "aarch64", "12.8.0/local_installers/cuda_12.8.0_570.86.10_linux_sbsa.run"),
        ("10.2", "x86_64", "10.2/Prod/local_installers/cuda_10.2.89_440.33.01_linux.run"),
    ],
)
def test_installer_path(release, machine, path):
    assert cuda_releases.installer_path(release, machine) == path


@pytest.mark.parametrize(
    ("default", "releases", "current", "expected"),
    [
        (None, [], "", "12.4"),
        ("11.8", [], "", "11.8"),
        (None, ["11.8"], "11.8", "11.8"),
        (12.4, ["11.8"], "11.8", "12.4"),
    ],
)
def test_the_default_is_the_chosen_one_or_stays_or_is_the_newest(default, releases, current, expected):
    result = cuda_plan({"gpu_cuda_toolkits": ["12.4.1", 11.8], "gpu_cuda_default": default}, releases, current)
    layer = result["cuda"]
    assert (result["refusals"], layer["default"], len(layer["installers"])) == ([], expected, 2 - len(releases))


def test_a_second_run_has_no_work_and_an_unasked_cuda_is_left_alone():
    variables = {"gpu_cuda_toolkits": ["12.4"]}
    files = cuda_plan(variables)["cuda"]["files"]
    assert cuda_plan(variables, ["12.4"], "12.4", own_files=files)["cuda"]["steps"] == []
    assert cuda_plan({}, ["12.4"], cuda__is_folder=True)["cuda"]["steps"] == []


@pytest.mark.parametrize(
    ("release", "note"), [("12.8", "only by minor-version compatibility"), ("12.11", "not in our tables")]
)
def test_doubt_is_a_warning(release, note):
    result = cuda_plan({"gpu_cuda_toolkits": [release]})
    assert result["refusals"] == []
    assert note in " ".join(result["notes"])


@pytest.mark.parametrize(
    ("variables", "facts", "words"),
    [
        ({"gpu_cuda_toolkits": "13.0"}, {}, ["too old for CUDA 13.0", "lower gpu_cuda_toolkits"]),
        ({"gpu_cuda_toolkits": "13.0"}, {"cards": [card(V100, "nvidia")]}, ["no longer supports the Tesla V100"]),
        ({"gpu_cuda_default": "12.4"}, {}, ["not installed", "gpu_cuda_toolkits"]),
        ({"gpu_cuda_toolkits": "12.4"}, {"cuda__is_folder": True}, ["is a folder", "Rename"]),
        ({"gpu_cuda_toolkits": "12.4"}, {"cuda__free_gib": 9}, ["9 GiB are free", "Make room"]),
    ],
)
def test_refusal(variables, facts, words):
    assert_refused(cuda_plan(variables, **facts), *words)


def test_an_installer_of_the_users_own():
    variables = {"gpu_cuda_toolkits": "12.4.1", "gpu_cuda_installers": {12.4: "a.run"}}
    needs = cuda_plan({**variables, "gpu_cuda_checksums": {"12.4.1": "A" * 64}})["needs_files"]
    assert [(need["file"], need["sha256"]) for need in needs if "file" in need] == [("a.run", "a" * 64)]


@pytest.mark.parametrize(
    ("releases", "default", "message"), [([], "12.4", "nvcc -V"), (["12.4"], "11.8", "does not lead")]
)
def test_outcome(releases, default, message):
    planned = cuda_plan({"gpu_cuda_toolkits": "12.4"})["cuda"]
    Task(standalone(cuda__releases=["12.4"], cuda__default="12.4")).succeeds("confirm_cuda", plan=planned)
    Task(standalone(cuda__releases=releases, cuda__default=default)).fails("confirm_cuda", message, plan=planned)
