"""Builds the collection from the working tree, as a maintainer would."""

import subprocess
import sys

from tests.scenarios.harness.hosts import ROOT


def galaxy(*arguments, env=None):
    command = [sys.executable, "-m", "ansible", "galaxy", "collection", *arguments]
    done = subprocess.run(command, cwd=ROOT, env=env, input="", capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def build(folder):
    galaxy("build", "--output-path", folder)
    (tarball,) = folder.glob("gpufleet-k8s-*.tar.gz")
    return tarball
