"""Runs an action plugin as a task would, on hosts and a cluster that are in memory."""

import contextlib
import copy
import importlib
import re
from types import SimpleNamespace
from unittest import mock

from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import api as client

from tests.unit.hosts import typed
from tools.collection import PLUGINS

# As a run with no cluster, or with AWX's credential, is planned.
FLEET = {"hosts": {}, "credential": {"gpu_kubeconfig": None}}
CREDENTIAL = {"K8S_AUTH_HOST": "https://cluster.example", "K8S_AUTH_API_KEY": "key"}


class HostVars(dict):
    raw_get = dict.__getitem__


def observation(host):
    seen = {"settings": host.settings, "facts": host.facts, "secrets": host.secrets, "local": False}
    return {**seen, "problems": [], "misspelt": {}, "passed_over": False, "task": "1", "time": 0.0}


class Task:
    """The host is as `host` when the run observes it, and then as each of `later` in turn.

    `answers` has what each module returns, or a function of its arguments. `calls` lists those that were run.
    """

    def __init__(self, host, *later, api=None, answers=None, check_mode=False, **variables):
        self.api, self.answers, self.calls, self.check_mode = api, answers or {}, [], check_mode
        self._readings, own = (
            list(later) or [host],
            {"__gpu_seen": observation(host), "__gpu_fleet": FLEET, **variables},
        )
        self.variables = {
            "inventory_hostname": host.name,
            "groups": {"all": [host.name], "kube_control_plane" if host.control_plane else "kube_node": [host.name]},
            "hostvars": HostVars({host.name: own}),
            **{f"ansible_play_{name}": [host.name] for name in ("batch", "hosts", "hosts_all")},
            **own,
        }

    def _module(self, name, arguments, task_vars):
        name = name.removeprefix("gpufleet.k8s.").removeprefix("internal_")
        if name == "gpu_node_facts" and name not in self.answers:
            host = self._readings.pop(0) if self._readings[1:] else self._readings[0]
            return copy.deepcopy({"ansible_facts": {"gpu_node": host.facts}, "secrets": host.secrets})
        self.calls.append((name, arguments))
        answer = self.answers.get(name, {"changed": True})
        return answer(**arguments) if callable(answer) else answer

    def run(self, name, **arguments):
        task = mock.Mock(
            args=arguments,
            async_val=0,
            delegate_to=None,
            check_mode=self.check_mode,
            diff=True,
            _uuid="1",
            tags=["always"],
        )
        action = importlib.import_module(f"{PLUGINS}.action.internal_{name}").ActionModule(
            task, mock.Mock(transport="ssh"), mock.Mock(), mock.Mock(), mock.Mock(), mock.Mock()
        )
        action._templar, action._execute_module = SimpleNamespace(template=lambda value: value), self._module
        action._remove_tmp_path = lambda path: None
        for key, kind in action.act.__annotations__.items():
            if arguments.get(key):
                typed(arguments[key], kind)
        with (
            mock.patch.object(client, "connect", lambda credential: contextlib.nullcontext(self.api)),
            mock.patch.dict("os.environ", CREDENTIAL),
        ):
            return action.run(None, self.variables)

    def succeeds(self, name, **arguments):
        result = self.run(name, **arguments)
        assert not result.get("failed"), result["msg"]
        return result

    def fails(self, name, pattern, **arguments):
        result = self.run(name, **arguments)
        assert result.get("failed") and re.search(pattern, result["msg"]), result
