"""An Ansible callback that kills its run at a step where none was killed before, or runs a command before a task."""

import multiprocessing
import os
import re
import signal
import subprocess
import threading
from pathlib import Path

from ansible.plugins.callback import CallbackBase

# These are also cut off while they run.
LONG = re.compile(
    "Run NVIDIA's installer|Run kubeadm init|Join the cluster|Install the|Wait for the node|Take the node"
    "|Run kubeadm upgrade|Restart kubelet on"
)


def die(step):
    with Path(os.environ["SABOTEUR_KILLS"]).open("a") as stream:
        stream.write(step + "\n")
    for worker in multiprocessing.active_children():
        worker.kill()
    os.kill(os.getpid(), signal.SIGKILL)


def is_new(step):
    return "SABOTEUR_KILLS" in os.environ and step not in Path(os.environ["SABOTEUR_KILLS"]).read_text().splitlines()


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "saboteur"
    timer = None

    def v2_playbook_on_task_start(self, task, is_conditional):
        if self.timer:
            self.timer.cancel()
        if task.name == os.environ.get("SABOTEUR_TASK"):
            subprocess.run(os.environ["SABOTEUR_COMMAND"], shell=True, check=True)
        if LONG.match(task.name) and is_new(f"during {task.get_name()}"):
            self.timer = threading.Timer(1.5, die, [f"during {task.get_name()}"])
            self.timer.start()

    def v2_runner_on_ok(self, result):
        if result.is_changed() and is_new(f"after {result.task_name}"):
            die(f"after {result.task_name}")
