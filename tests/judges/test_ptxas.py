"""NVIDIA's own assembler, from its wheels, judges the proof's kernel. The driver compiles it in the same way."""

import functools
import re
import subprocess
import sys

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils.cuda import load
from ansible_collections.gpufleet.k8s.plugins.module_utils.cuda.program import KERNEL

from lab.cache import cached
from lab.system import run

# No one release knows every architecture.
WHEELS = {
    "nvidia-cuda-nvcc-cu11==11.8.89": {35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90},
    "nvidia-cuda-nvcc-cu12==12.9.86": {50, 90, 100, 101, 103, 120, 121},
    "nvidia-cuda-nvcc==13.5.37": {75, 90, 100, 103, 110, 120, 121},
}


def _install(wheel, folder):
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--only-binary=:all:", f"--target={folder}", wheel)


def assemble(wheel, folder, text, target):
    (ptxas,) = cached("judges-ptxas", [wheel], functools.partial(_install, wheel)).rglob("bin/ptxas")
    (folder / "proof.ptx").write_text(text)
    command = [ptxas, "--verbose", f"--gpu-name={target}", "--output-file=proof.cubin", "proof.ptx"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("wheel", "target"), [(wheel, f"sm_{n}") for wheel in WHEELS for n in sorted(WHEELS[wheel])])
def test_the_kernel_assembles_from_kepler_to_blackwell(tmp_path, wheel, target):
    result = assemble(wheel, tmp_path, KERNEL, target)
    assert result.returncode == 0, result.stderr
    assert re.search(f"entry function 'proof' for '{target}'", result.stdout + result.stderr)
    assert (tmp_path / "proof.cubin").read_bytes().startswith(b"\x7fELF")


@pytest.mark.parametrize("wheel", WHEELS)
def test_the_judge_rejects_a_mistyped_kernel(tmp_path, wheel):
    assert assemble(wheel, tmp_path, KERNEL.replace("mul.wide.u32", "mul.lo.u32"), "sm_90").returncode


@pytest.mark.parametrize(
    ("wheel", "target"), [(wheel, f"sm_{pick(WHEELS[wheel])}") for wheel in WHEELS for pick in (min, max)]
)
def test_the_burn_ins_kernel_assembles_and_keeps_every_round(tmp_path, wheel, target):
    def size(text):
        result = assemble(wheel, tmp_path, text, target)
        assert result.returncode == 0, result.stderr
        return (tmp_path / "proof.cubin").stat().st_size

    one_round = "    mad.lo.u32 %r6, %r6, %r1, %r2;\n"
    assert size(load.KERNEL) - size(load.KERNEL.replace(one_round, "", load.ROUNDS - 1)) >= 6 * load.ROUNDS
