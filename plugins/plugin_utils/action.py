"""What the action plugins share."""

import contextlib
from functools import cached_property
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from . import spelling
from .cluster import api
from .config.merging import Merge
from .errors import FleetError
from .plan.model import Host
from .report.plan import framed
from .run import Run
from .values import Data, dig, plain


def edits(merges: list[Merge], observed: Data) -> list[Data]:
    """Describe merged files for a module, each with the digest of what it was made from."""
    return [
        {"path": each.path, "content": each.text, "observed_sha256": dig(observed, each.path, "sha256", default="")}
        for each in merges
    ]


class FleetAction(ActionBase):
    """Subclasses give `act`. A FleetError becomes the task's failure, with no traceback."""

    def act(self, args: Data) -> Data:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: Any = None) -> Data:
        super().run(tmp, task_vars)
        self.task_vars = task_vars
        self.state = Run(task_vars)
        try:
            return {"changed": False, **self.act(plain(self._task.args))}
        except FleetError as error:
            return {"failed": True, "msg": str(error)}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    @cached_property
    def subject(self) -> str:
        """The host that the task is for, which a task that is delegated need not have in its play."""
        return str(plain(self._task.delegate_to or self.task_vars["inventory_hostname"]))

    @property
    def seen(self) -> Data:
        return self.state.seen(self.subject) if self._task.delegate_to else self.state.own("__gpu_seen")

    @property
    def plan(self) -> Data:
        if self._task.delegate_to:
            return dict(plain(self.task_vars["__gpu_fleet"]["hosts"][self.subject]))
        return self.state.own("__gpu_plan")

    @cached_property
    def settings(self) -> Data:
        return {**self.seen["settings"], **self.plan.get("in_force", {})}

    @property
    def batch(self) -> dict[str, Data]:
        """The plans of the hosts that this task runs for."""
        plans = self.task_vars["__gpu_fleet"]["hosts"]
        return {name: plain(plans[name]) for name in plain(self.task_vars["ansible_play_batch"]) if name in plans}

    def module(self, name: str, **arguments: Any) -> Data:
        """Run one of our modules on the host. Neither its arguments nor its raw answer reach a log."""
        # Or -vvv prints the answer, admin.conf and all. no_log on the task would hide our errors too.
        self._connection._play_context.no_log = True
        result = self._execute_module(f"gpufleet.k8s.{name}", arguments, task_vars=self.task_vars)
        if result.get("unreachable"):
            raise AnsibleConnectionFailure(result.get("msg", "unreachable"))
        if result.get("failed"):
            details = (result.get(key) for key in ("msg", "module_stderr", "module_stdout"))
            raise FleetError(" ".join(str(detail).strip()[-2000:] for detail in details if detail))
        return {key: value for key, value in result.items() if key != "invocation"}

    def observe(self, settings: Data, route_to: str | None = None, **ask: object) -> Data:
        ask |= {key: settings[f"driver_{key}"] for key in ("signing_key", "signing_certificate")}
        # Any run but status waits for what an earlier one left running on the host.
        hurry = {"smi_timeout": settings["status_timeout"]} if self.state.job == "status" else {}
        ask["settle"] = not hurry
        result = self.module("gpu_node_facts", include_secrets=True, route_to=route_to, ask=ask, **hurry)
        facts = dict(result["ansible_facts"])
        # What remains in ansible_facts is the interpreter that Ansible found, which spares later tasks the search.
        return {"facts": plain(facts.pop("gpu_node")), "secrets": plain(result["secrets"]), "ansible_facts": facts}

    def host_now(self, route_to: str | None = None, cuda: bool = False) -> Host:
        """Read the host again. Whether CUDA starts is asked only with `cuda`, and then in earnest."""
        seen = self.observe(self.settings, route_to, cuda="start" if cuda else "skip")
        observation = {**self.seen, "settings": self.settings, **seen}
        return self.state.host(self.subject, observation)

    def change_files(self, merges: list[Merge], observed: Data, daemon: Data | None) -> Data:
        """A config may hold passwords, so its text is in no variable or result."""
        result = self.module("internal_service_file", files=edits(merges, observed), daemon=daemon)
        lines = [f"{each.path}: {change}" for each in merges for change in each.changes]
        if self._task.diff and lines:
            result["diff"] = {"prepared": "\n".join(f"+ {line}" for line in lines)}
        return result

    def cluster(self) -> contextlib.AbstractContextManager[api.Api]:
        return api.connect(self.state.credential(plain(self.task_vars["__gpu_fleet"]["credential"])))


class ControllerAction(FleetAction):
    """One that never opens a connection to the host."""

    _requires_connection = False

    def show(self, title: str, text: str, color: str | None = None) -> None:
        Display().display(framed(title, text), color=color)

    def warn_of(self, misspelt: dict[str, dict[str, str]]) -> None:
        for warning in spelling.warnings(misspelt):
            Display().warning(warning)

    def write_out(self, key: str, text: str) -> None:
        """Write to the file that a setting names, if it names one."""
        if not self.settings[key]:
            return
        try:
            Path(self.settings[key]).expanduser().write_text(text, encoding="utf-8")
        except OSError as error:
            raise FleetError(
                f"{self.settings[key]} can't be written on the controller: {error.strerror}.", f"Check gpu_{key}."
            ) from None
        Display().display(f"Wrote {self.settings[key]}")
