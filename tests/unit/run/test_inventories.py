"""Inventories given as folders, read by whichever ansible-core runs these tests."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


def ansible(*arguments, **environment):
    return subprocess.run(
        [sys.executable, "-m", "ansible", *arguments],
        cwd=ROOT,
        env={**os.environ, **environment},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("name", ["example", "lab"])
def test_ours_are_read_from_their_folders(name):
    listed = json.loads(ansible("inventory", "-i", ROOT / "inventories" / name, "--list").stdout)
    assert listed["kube_control_plane"]["hosts"] == ["cp1"]


@pytest.mark.parametrize("playbook", ["site.yml", "playbooks/host.yml"])
def test_a_file_that_ansible_passed_over_is_named(tmp_path, playbook):
    path = shutil.copy(ROOT / "inventories/example/hosts", tmp_path / "inventory.ini")
    result = ansible("playbook", "-i", tmp_path, playbook, "--limit", "localhost", ANSIBLE_INVENTORY_IGNORE=".ini")
    assert result.returncode == 2
    assert f"Name the file: -i {path}" in " ".join(result.stdout.split())
