"""Each kind of typo fails `make lint`."""

import re
import shutil
import subprocess
import sys

import pytest

from tools import collection
from tools.lint.tasks import Checker

INSTALL = "roles/nvidia_driver/tasks/install.yml"
PRESENT = "roles/nvidia_driver/tasks/present.yml"
TURNS = "playbooks/plays/internal_turns.yml"
KUBEADM = "roles/kubeadm/tasks/apply.yml"


def test_the_tasks_are_sound():
    assert Checker(collection.ROOT).run() == []


@pytest.mark.parametrize(
    ("path", "right", "wrong", "complaint"),
    [
        (
            INSTALL,
            "when: __gpu_driver.installer is defined",
            "when: __gpu_driver.instaler is defined",
            "no key 'instaler'",
        ),
        (
            INSTALL,
            "when: __gpu_driver.packages is defined",
            "when: gpu_driver.packages is defined",
            "variable gpu_driver",
        ),
        (KUBEADM, "kubeadm.firewall | default", "kubeadm.firewal | default", "no key 'firewal'"),
        (KUBEADM, "'swap' in __gpu_plan.kubeadm", "'swap' in __gpu_plan['kubadm']", "no key 'kubadm'"),
        (KUBEADM, "'swap' in", "'swapp' in", "'swapp' is none of"),
        (KUBEADM, "'swap' in", "'swap' not in", "no task carries out the step 'swap'"),
        (PRESENT, "['unload', 'reboot']", "['unload', 'rebot']", "'rebot' is none of"),
        (PRESENT, "out: signing, order", "out: signing, oder", "has no step 'oder'"),
        (PRESENT, "    verify:", "    verfy:", "takes no argument verfy"),
        (PRESENT, "__gpu_plan.verify", "__gpu_plan.cuda", "verify takes"),
        ("playbooks/reset.yml", "__gpu_job:", "__gpu_jb:", "no task reads the variable __gpu_jb"),
        (TURNS, "'serving'", "'servng'", "does not know 'servng'"),
        (TURNS, "'prove' in __gpu_plan.verify.steps", "'prove' in __gpu_plan.steps", "in a list of ShownStep"),
        (TURNS, "'extract', __gpu_fleet.hosts", "'extract', __gpu_fleet.claims", "plans takes"),
        ("playbooks/tasks/remove_rest.yml", "'remove_labels' in", "'remove_files' in", "the step 'remove_labels'"),
        ("playbooks/reset.yml", "job: reset", "job: rest", "'rest', which is none of"),
    ],
)
def test_a_typo_in_a_task(tmp_path, path, right, wrong, complaint):
    for folder in ("roles", "playbooks"):
        shutil.copytree(collection.ROOT / folder, tmp_path / folder, symlinks=True)
    (tmp_path / path).write_text((tmp_path / path).read_text().replace(right, wrong))
    assert complaint in "\n".join(Checker(tmp_path).run())


PLANNER = f"""
from {collection.PLUGINS}.plugin_utils.model.facts import Facts
from {collection.PLUGINS}.plugin_utils.model.roles import DriverLayer, DriverPlan
from {collection.PLUGINS}.plugin_utils.model.settings import Settings


def plan(settings: Settings, facts: Facts, layer: DriverLayer, done: DriverPlan) -> object:
    layer.add("instal", "")
    layer.add("install", "", data={{"instaler": ""}})
    return [
        settings["gpu_driver_verison"],
        facts["driver"]["loadad"],
        "gpu_driver_ulr" in settings["named"],
        facts["driver"]["smi"].get("timedout"),
        "prebild" in done,
        {{"laod"}}.isdisjoint(done["steps"]),
        "rebot" in done["steps"],
        settings["gpu_driver_method"] in ("runfile", "nvidea"),
    ]
"""


def test_a_typo_in_a_planner(tmp_path, monkeypatch):
    lookups = pytest.importorskip("tools.lint.lookups", reason="it needs mypy, which only `make test` installs")
    monkeypatch.chdir(collection.ROOT)
    (path := tmp_path / "planner.py").write_text(PLANNER)
    found = subprocess.run([sys.executable, "-m", "mypy", path], capture_output=True, text=True, check=False).stdout
    lines = [PLANNER.split("\n")[int(number) - 1] for number in dict.fromkeys(re.findall(r":(\d+): error", found))]
    assert [word in line for word, line in zip(("instal", "instaler", "verison", "loadad"), lines, strict=True)] == [
        True
    ] * 4
    asked = [line.split("'")[1] for line in lookups.problems([str(path)], "planner")]
    assert sorted(asked) == ["gpu_driver_ulr", "laod", "nvidea", "prebild", "rebot", "timedout"]
