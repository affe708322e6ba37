"""The filters for the schedulers' files, called directly and from a real playbook."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from ansible.errors import AnsibleFilterError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.scheduler_policy.filters import (
    scheduler_config,
    scheduler_manifest,
    volcano_config,
)

from tests.unit.layers.scheduler_policy import scheduler_shapes as shapes
from tests.unit.layers.scheduler_policy.scheduler_shapes import (
    ADMISSION,
    BARE,
    CONFIG,
    FINISHED,
    GPUSHARE,
    MEMORY,
    STOCK,
    TLS,
)

COLLECTIONS = Path(__file__).resolve().parents[4] / "collections"


def test_config():
    assert scheduler_config("", "1.34.3") == BARE
    assert scheduler_config("", "1.34.3", remove=[MEMORY]) == ""
    assert scheduler_config("\ufeff" + FINISHED, "v1.34", [GPUSHARE]) == "\ufeff" + FINISHED
    assert scheduler_config(FINISHED, "1.34.3", remove=[MEMORY]) == "---\n" + BARE.rstrip()
    assert json.loads(scheduler_config("", "1.18.8", [GPUSHARE]))["kind"] == "Policy"


@pytest.mark.parametrize(("text", "inside", "on_host"), shapes.MANIFESTS.values(), ids=shapes.MANIFESTS)
def test_manifest_takes_either_path_of_a_file_that_it_names(text, inside, on_host):
    merged = scheduler_manifest(text, "1.34.3")
    assert inside in merged
    assert scheduler_manifest(merged, "1.34.3", inside) == scheduler_manifest(merged, "1.34.3", on_host) == merged


def test_manifest_options():
    assert "--policy-config-file=/p.json\n" in scheduler_manifest(
        shapes.manifest(version="1.18.8"), "1.18.8", "/p.json"
    )
    merged = scheduler_manifest(STOCK, "1.34.3", extenders=[ADMISSION], config=BARE)
    assert all(f"mountPath: {path}\n" in merged for path in TLS.values())
    assert scheduler_manifest(merged, "1.34.3", config=BARE) == merged
    assert scheduler_manifest(merged, "1.34.3", config=FINISHED) != merged


@pytest.mark.parametrize(
    ("merge", "arguments", "cause"),
    [
        (scheduler_config, ("", 1.30), "is not a string"),
        (scheduler_config, ("", "1.14.0"), r"from 1\.15 on"),
        (scheduler_config, ("", "1.34.3", GPUSHARE), "extenders is not a list"),
        (scheduler_config, ("", "1.34.3", [], MEMORY), "remove is not a list"),
        (scheduler_config, ("", "1.34.3", [GPUSHARE], [MEMORY]), "named twice"),
        (scheduler_config, (shapes.POLICIES["bare"], "1.23.6"), r"they went in 1\.23"),
        (scheduler_config, ({}, "1.34.3"), "is a mapping, not text"),
        (scheduler_manifest, ("", "1.34.3"), "does not define a Pod"),
        (scheduler_manifest, (STOCK, "1.34.3", "a.yaml"), "not the absolute path"),
        (scheduler_manifest, (shapes.MANIFESTS["own config"][0], "1.34.3", CONFIG), "/srv/scheduler/mine.yml"),
        (volcano_config, ("",), "volcano_version is missing"),
        (volcano_config, ("", "1.15.1", False), "not a mode"),
    ],
)
def test_bad_input(merge, arguments, cause):
    with pytest.raises(AnsibleFilterError, match=cause):
        merge(*arguments)


def test_playbook(tmp_path):
    calls = {
        "policy": "'' | gpufleet.k8s.scheduler_config(kubernetes_version='1.18.8', extenders=extenders)",
        "config": "'' | gpufleet.k8s.scheduler_config(kubernetes_version='1.34.3', extenders=extenders, remove=[])",
        "manifest": f"stock | gpufleet.k8s.scheduler_manifest(kubernetes_version='1.34.3', config_path='{CONFIG}')",
        "volcano": "'' | gpufleet.k8s.volcano_config(volcano_version='1.15.1', mode='share')",
    }
    tasks = [
        {"copy": {"dest": f"{tmp_path / name}.out", "content": f"{{{{ {call} }}}}"}} for name, call in calls.items()
    ]
    variables = {"extenders": [GPUSHARE, ADMISSION], "stock": STOCK}
    play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": tasks}
    (tmp_path / "play.yml").write_text(yaml.safe_dump([play], sort_keys=False))
    done = subprocess.run(
        [sys.executable, "-m", "ansible", "playbook", "play.yml"],
        cwd=tmp_path,
        env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS)},
        input="",
        capture_output=True,
        text=True,
        check=False,
    )
    assert {path.stem: path.read_text() for path in tmp_path.glob("*.out")} == {
        "policy": scheduler_config("", "1.18.8", [GPUSHARE, ADMISSION]),
        "config": scheduler_config("", "1.34.3", [GPUSHARE, ADMISSION]),
        "manifest": scheduler_manifest(STOCK, "1.34.3"),
        "volcano": volcano_config("", "1.15.1"),
    }, done.stdout + done.stderr
