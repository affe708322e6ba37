"""An Ansible callback that notes how long each task took on each host."""

import json
import os
import time
from pathlib import Path

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "stopwatch"

    def __init__(self):
        super().__init__()
        self.began = {}

    def v2_runner_on_start(self, host, task):
        self.began[host.name] = time.perf_counter(), task.get_name()

    def v2_runner_on_ok(self, result):
        host = result._host.name
        start, task = self.began[host]
        with Path(os.environ["STOPWATCH_FILE"]).open("a") as stream:
            print(json.dumps([host, task, time.perf_counter() - start]), file=stream)

    v2_runner_on_skipped = v2_runner_on_ok
