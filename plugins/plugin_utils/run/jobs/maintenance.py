"""maintenance.yml: takes a node out of service until further notice, or brings it back."""

import functools
import os
from pathlib import Path

import yaml

from ....module_utils.machine import MAX_FILE_BYTES
from ...kube import marks
from ...layers.common.draft import Draft
from ...model.errors import FleetError
from ...model.layer import Disturbs
from ...model.roles import Role
from . import same_class

LAYERS: tuple[Role, ...] = ("verify",)

adapt = same_class.adapt


def fill(draft: Draft) -> None:
    settings, job = draft.host.settings, draft.job
    if settings["gpu_maintenance_tasks"] and not settings["gpu_maintenance"]:
        if marks.in_maintenance(draft.node):
            job.notes.append("The node is in maintenance, so it is patched only if you set gpu_maintenance.")
            return
        draft.host = draft.host.taking({"gpu_maintenance": "back"})
        settings = draft.host.settings
    if not settings["gpu_maintenance"]:
        raise FleetError("gpu_maintenance is not set.", "Set it to out or back.")
    same_class.require_node(draft)
    if settings["gpu_maintenance"] == "out":
        draft.record = {"reason": f"maintenance: {settings['gpu_maintenance_reason']}", "maintenance": True}
        job.add("keep_drained", "keep the node out of service, for maintenance", Disturbs.PODS)
    if tasks := settings["gpu_maintenance_tasks"]:
        text = f"run the tasks in {tasks}, and build the driver's module for a kernel that they install"
        job.add("own_tasks", text, Disturbs.PODS, data={"own_tasks": _task_file(tasks)})
    if settings["gpu_maintenance_reboot"] and tasks:
        job.add("reboot", "reboot into the kernel that is then the default", Disturbs.REBOOT)
    elif settings["gpu_maintenance_reboot"]:
        reboot(draft)
    if settings["gpu_maintenance"] == "back":
        job.data["ends_maintenance"] = True
        draft.record["reason"] = "being brought back; run maintenance.yml again to finish"
        same_class.prove(draft, disturbed=job.has("reboot", "own_tasks"))


@functools.cache
def _task_file(name: str) -> str:
    """Return its whole path. Ansible would find what is wrong with it only after the first drain."""
    path, remedy = Path(os.path.expanduser(name)).absolute(), "Give a file of tasks, as for include_tasks."  # noqa: PTH111
    try:
        with path.open("rb") as stream:
            text = stream.read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise FleetError(f"gpu_maintenance_tasks ({path}) is larger than 1 MiB.", remedy)
        tasks = yaml.load(text, yaml.BaseLoader)  # which takes any tag, such as !vault
    except OSError as error:
        raise FleetError(
            f"gpu_maintenance_tasks ({path}) can't be read: {error.strerror}.", "Correct the path."
        ) from None
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f" (line {mark.line + 1})" if mark else ""
        raise FleetError(f"gpu_maintenance_tasks ({path}) is not valid YAML{line}.", remedy) from None
    if not text.startswith(b"$ANSIBLE_VAULT"):
        if not tasks or not isinstance(tasks, list) or not all(isinstance(task, dict) for task in tasks):
            raise FleetError(f"gpu_maintenance_tasks ({path}) is not a list of tasks.", remedy)
        if any("hosts" in task for task in tasks):
            raise FleetError(f"gpu_maintenance_tasks ({path}) is a playbook.", remedy)
    return str(path)


def reboot(draft: Draft) -> None:
    host, driver = draft.host, draft.host.facts["driver"]
    kernel, version = driver["next_boot"], driver["library"]
    if host.cards and version and driver["kernels"][kernel]["module"] != version:
        raise FleetError(
            f"The next boot is into kernel {kernel}, which has no module of driver {version}.",
            f"Install that kernel's headers and run dkms autoinstall -k {kernel}, or boot another kernel by default.",
        )
    draft.job.add("reboot", f"reboot into kernel {kernel}", Disturbs.REBOOT)
