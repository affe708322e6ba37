"""What the action plugins share.

Each has one method, `act`, whose parameters are the task's arguments. `make lint` holds the tasks to them, and
`make docs` writes the action's documentation from them.
"""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, TypedDict, get_type_hints

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils.machine import Machine
from ..cluster import api
from ..formats import merging
from ..formats.merging import Merge
from ..layers.common.host import Host
from ..layers.common.parcel import Parcel
from ..layers.common.session import Answer, ModuleName
from ..model.errors import AwaitsRebootError, FleetError
from ..model.facts import UserFiles
from ..model.plan import HostPlan, JobName, Observation
from ..model.settings import SettingName, Settings
from ..model.values import Data, plain
from ..model.work import FileAnswer, Reload
from ..report.plan import framed
from . import spelling
from .state import Run

NodeName = Annotated[str, "The name of the host's Node."]
Playbook = Annotated[JobName, "The playbook that runs the fleet, if it is one of those."]
Plans = Annotated[list[HostPlan], "The plans of the hosts that the task is for."]
Claims = Annotated[dict[str, str], "The fingerprint of each Node that has work, as it was planned."]


class Result(TypedDict, total=False):
    changed: bool
    msg: str  # why it failed


class Publishing(TypedDict):
    ansible_stats: Data


def artifact(name: str, value: Mapping[str, object]) -> Data:
    """Hand a value to later jobs as `set_stats` does, without a task that would search all of it for templates."""
    return {"data": {name: value}, "per_host": False, "aggregate": False}


class FleetAction(ActionBase):
    """A FleetError becomes the task's failure, with no traceback."""

    act: Callable[..., Mapping[str, Any]]

    def run(self, tmp: None = None, task_vars: Any = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        self.task_vars = task_vars
        try:
            # Before 2.19, a template may turn a number into text, or text into what it looks like.
            kinds = get_type_hints(self.act)
            arguments = {
                key: kinds[key](value) if kinds[key] in (int, str) else value
                for key, value in plain(self._task.args).items()
            }
            self.state = Run(task_vars, arguments.get("job", ""))
            return {"changed": False, **self.act(**arguments)}
        except FleetError as error:
            awaits = {"awaits_reboot": True} if isinstance(error, AwaitsRebootError) else {}
            return {"failed": True, "msg": str(error), **awaits}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    @cached_property
    def subject(self) -> str:
        """The host that the task is for, which a task that is delegated need not have in its play."""
        return str(plain(self._task.delegate_to or self.task_vars["inventory_hostname"]))

    @property
    def seen(self) -> Observation:
        return self.state.seen(self.subject) if self._task.delegate_to else self.state.own_observation

    @cached_property
    def settings(self) -> Settings:
        return {**self.seen["settings"], **self.state.in_force(self.subject if self._task.delegate_to else None)}

    def cluster(self) -> contextlib.AbstractContextManager[api.Api]:
        return api.connect(self.state.credential())


class HostAction(FleetAction):
    """One that works on the host, and so is a `Session` for a role's logic."""

    def module(self, name: ModuleName, **arguments: Any) -> Answer:
        """Neither its arguments nor its raw answer reach a log."""
        # Or -vvv prints the answer, admin.conf and all. no_log on the task would hide our errors too.
        self._connection._play_context.no_log = True
        result = self._execute_module(f"gpufleet.k8s.{name}", arguments, task_vars=self.task_vars)
        if result.get("unreachable"):
            raise AnsibleConnectionFailure(result.get("msg", "unreachable"))
        if result.get("failed"):
            details = (result.get(key) for key in ("msg", "module_stderr", "module_stdout"))
            raise FleetError(" ".join(str(detail).strip()[-2000:] for detail in details if detail))
        return {key: value for key, value in result.items() if key != "invocation"}

    def observe(
        self, settings: Settings, route_to: str | None = None, hurry: bool = False, **ask: object
    ) -> Observation:
        """Unless in a `hurry`, it waits for what an earlier run left running on the host."""
        ask |= {
            "signing_key": settings["gpu_driver_signing_key"],
            "signing_certificate": settings["gpu_driver_signing_certificate"],
            "patches": settings["gpu_kubeadm_patches"],
            "settle": not hurry,
        }
        limit = {"smi_timeout": settings["gpu_status_timeout"]} if hurry else {}
        result = self.module("gpu_node_facts", include_secrets=True, route_to=route_to, ask=ask, **limit)
        facts = dict(result["ansible_facts"])
        # What remains in ansible_facts is the interpreter that Ansible found, which spares later tasks the search.
        return {"facts": plain(facts.pop("gpu_node")), "secrets": plain(result["secrets"]), "ansible_facts": facts}

    def host_now(self, route_to: str | None = None, cuda: bool = False) -> Host:
        seen = self.observe(self.settings, route_to, cuda="start" if cuda else "skip")
        return self.state.host(self.subject, {**self.seen, "settings": self.settings, **seen})

    def change_files(self, merges: list[Merge], observed: UserFiles, daemon: Reload | None) -> Answer:
        """A config may hold passwords, so its text is in no variable or result."""
        result = self.module("internal_service_file", files=merging.for_module(merges, observed), daemon=daemon)
        lines = [f"{each.path}: {change}" for each in merges for change in each.changes]
        if self._task.diff and lines:
            result["diff"] = {"prepared": "\n".join(f"+ {line}" for line in lines)}
        return result

    def collect(self, parcel: Parcel, offered: FileAnswer) -> None:
        try:
            with _transferring():
                self._connection.fetch_file(offered["path"], str(parcel.path))
                if Machine().digest(str(parcel.path)) != offered["sha256"]:
                    raise FleetError("It reached the controller with another checksum.")
                parcel.write_note(host=self.subject, sha256=offered["sha256"])
        except FleetError:
            parcel.path.unlink(missing_ok=True)
            raise
        finally:
            self.module("internal_transfer", step="withdraw")

    def deliver(self, parcel: Parcel, dest: str) -> bool:
        wanted = {"dest": dest, "sha256": parcel.note()["sha256"]}
        if self.module("internal_transfer", step="look", **wanted)["there"]:
            return False
        with _transferring():
            shell = self._connection._shell
            landing = shell.join_path(shell.tmpdir or self._make_tmp_path(), parcel.path.name)
            self._transfer_file(str(parcel.path), landing)
        self.module("internal_transfer", step="receive", source=landing, **wanted)
        return True


@contextlib.contextmanager
def _transferring() -> Iterator[None]:
    """A transfer that fails has a way round it. A host that is lost has not."""
    try:
        yield
    except AnsibleConnectionFailure:
        raise
    except (AnsibleError, OSError) as error:
        raise FleetError(f"The transfer failed: {str(error).strip()[-500:]}") from None


class ControllerAction(FleetAction):
    """One that never opens a connection to the host."""

    _requires_connection = False

    def show(self, title: str, text: str, color: str | None = None) -> None:
        Display().display(framed(title, text), color=color)

    def warn_of(self, misspelt: dict[str, dict[str, str]]) -> None:
        for warning in spelling.warnings(misspelt):
            Display().warning(warning)

    def write_out(self, key: SettingName, text: str) -> None:
        """Write to the file that a setting names, if it names one."""
        if not (path := self.settings[key]):
            return
        try:
            Path(str(path)).expanduser().write_text(text, encoding="utf-8")
        except OSError as error:
            raise FleetError(f"{path} can't be written on the controller: {error.strerror}.", f"Check {key}.") from None
        Display().display(f"Wrote {path}")
