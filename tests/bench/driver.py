"""An upgrade from the stand-in to NVIDIA's genuine installer, by upgrade_driver.yml and by hand."""

import json
import re
import time
from functools import partial
from pathlib import Path

from lab import genuine, layout
from lab.standins.kernel import CUDA_LIBRARY
from tests.bench.figures import Figure
from tests.bench.runs import bare, cordons
from tests.scenarios.harness.cluster import kubectl
from tests.scenarios.harness.hosts import SETTINGS, eventually, lab, loaded, shell

BUILDER, *FURTHER, BY_HAND = NODES = [f"native{number:02}" for number in range(1, 5)]
# From a host that has the installer, as the baseline's has, to a driver that works.
_DRIVERS_TASK = re.compile(r"gpufleet\.k8s\.(nvidia_driver|internal_files) :|Driver$")
# NVIDIA's own would find no card, so the lab's stay ahead of them on the PATH.
_KEEP_STAND_INS = f"cp /{layout.STANDINS}/nvidia-smi /{layout.STANDINS}/nvidia-persistenced /usr/local/sbin/"
# Nor would its libcuda. The installer runs this hook at its end.
_KEEP_CUDA = f"""
cp --dereference {CUDA_LIBRARY} /root/libcuda
mkdir -p /usr/lib/nvidia
printf '#!/bin/sh\\ncp /root/libcuda {CUDA_LIBRARY}\\n' > /usr/lib/nvidia/post-install
chmod +x /usr/lib/nvidia/post-install
"""


def _by_hand(seconds):
    kubectl("drain", BY_HAND, "--ignore-daemonsets")
    kubectl("label", "node", BY_HAND, "gpufleet/class-")  # which ends its plugin
    # NVIDIA's installer refuses a loaded driver, and does not know the stand-in for one of its own.
    shell(BY_HAND, "systemctl stop nvidia-persistenced")
    eventually(lambda: "nvidia" not in shell(BY_HAND, "rmmod nvidia_uvm; rmmod nvidia_modeset; rmmod nvidia; lsmod"))
    shell(BY_HAND, "nvidia-uninstall --silent")
    start = time.perf_counter()
    shell(BY_HAND, "sh /root/driver.run --silent --dkms --skip-module-load")  # a container can't load one
    seconds.append(time.perf_counter() - start)
    kubectl("uncordon", BY_HAND)


def figures(_repeats):
    """Each build takes minutes, so the hosts are the samples."""
    name = Path(lab("genuine-driver").strip()).name
    url = f"{SETTINGS['gpu_driver_mirror']}/{genuine.VERSION}/{name}"
    with bare("cp1", *NODES) as fleet:
        for host in NODES:
            shell(host, _KEEP_STAND_INS)
        fleet.inventory("cp1", *(f"{host} gpu_class=exclusive" for host in NODES)).succeeds(
            gpu_driver_module_type="proprietary"
        )
        for host in (BUILDER, *FURTHER):
            shell(host, _KEEP_CUDA)

        times = fleet.folder / "times"
        env = {"ANSIBLE_CALLBACK_PLUGINS": str(Path(__file__).with_name("callbacks")), "STOPWATCH_FILE": str(times)}
        # One fork, so that a host's time holds no wait for another's, nor a share of its two cores.
        upgrade = partial(fleet.succeeds, "--forks=1", f"--limit=!{BY_HAND}", playbook="upgrade_driver", env=env)
        closed = cordons([BUILDER, *FURTHER], partial(upgrade, gpu_driver_version=genuine.VERSION))
        assert {loaded(host) for host in (BUILDER, *FURTHER)} == {genuine.VERSION}
        tasks = [json.loads(line) for line in times.read_text().splitlines()]
        for who, task, took in tasks:
            if who == FURTHER[-1] and took >= 0.3:
                print(f"  {took:5.1f} s  {task}", flush=True)
        further = [
            sum(took for who, task, took in tasks if who == host and _DRIVERS_TASK.match(task)) for host in FURTHER
        ]

        lab("exec", BY_HAND, "python3", "-c", f"import urllib.request as u; u.urlretrieve('{url}', '/root/driver.run')")
        plain = []
        closed_by_hand = cordons([BY_HAND], partial(_by_hand, plain))
    yield Figure("The genuine driver on a further host, against its installer", "s", further, plain, ratio=1 / 10)
    yield Figure("Cordoned in its upgrade, against doing it by hand", "s", closed, closed_by_hand, ratio=1 / 15)
