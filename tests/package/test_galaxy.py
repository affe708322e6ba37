"""Galaxy's own checks, which need the newest ansible-core. `make package` runs them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import ansible_test

from tests.package.building import build
from tests.scenarios.harness.hosts import checkout

HOME = Path(sys.prefix) / "home"  # where ansible-test keeps its environments


def run(*command, cwd):
    env = {**os.environ, "HOME": str(HOME), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        command, cwd=cwd, env=env, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    assert done.returncode == 0, done.stdout[-20000:]
    return done.stdout


def need_only_a_package_index():
    """ansible-test gets its pip from one more site, and pylint's dill from another."""
    pins = Path(ansible_test.__file__).parent / "_data/requirements/sanity.pylint.txt"
    pins.write_text(re.sub(r" @ https://\S+", "", pins.read_text()))
    (HOME / ".ansible/test/cache").mkdir(parents=True, exist_ok=True)
    (HOME / ".config").unlink(missing_ok=True)
    (HOME / ".config").symlink_to(Path.home() / ".config")  # for pip's settings
    shutil.copy(Path(__file__).with_name("get_pip.py"), HOME / ".ansible/test/cache/get_pip_25_2.py")


def test_sanity(tmp_path):
    need_only_a_package_index()
    folder = checkout(tmp_path / "ansible_collections/gpufleet/k8s")
    subprocess.run(["git", "init", "--quiet"], cwd=folder, check=True)
    python = "{}.{}".format(*sys.version_info)
    assert 'sanity test "validate-modules"' in run("ansible-test", "sanity", "--python", python, cwd=folder)


def test_galaxy_importer_has_no_warning(tmp_path):
    output = run(sys.executable, "-m", "galaxy_importer.main", build(tmp_path), cwd=tmp_path)
    assert "Importer processing completed successfully" in output
    assert not re.findall("^(?:WARNING|ERROR).*", output, re.M), output
