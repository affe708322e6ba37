"""Refuses a run that would match no host, which Ansible itself would call a success."""

from pathlib import Path

from ansible import constants

from ..model.errors import FleetError
from . import spelling
from .state import CONTROL_PLANES, WORKERS, Run

_GROUPS = f"[{CONTROL_PLANES}] or [{WORKERS}]"


def require_any_host(run: Run) -> None:
    _refuse_unread_ini(run)
    if not set(run.in_play) & set(run.groups["all"]):
        raise FleetError("No host of the inventory is in this run.", "Check the path given to -i, and --limit.")


def require_cluster_hosts(run: Run) -> None:
    if run.inventory and not run.groups["all"]:
        raise FleetError("Ansible could read only a part of the inventory.", "Correct the line that its warning names.")
    _refuse_unread_ini(run)
    if run.job in ("switch_class", "maintenance") and not run.limit:
        raise FleetError(f"{run.job}.yml runs only on nodes that you name.", "Add --limit NODE.")
    if not run.inventory:
        others = [name for name in run.groups if name not in ("all", "ungrouped")]
        raise FleetError(
            f"The inventory has no host in {_GROUPS}, so there is nothing to run on. "
            + (f"Its groups are: {', '.join(others)}." if others else "It has no groups at all."),
            "Check the path given to -i, and put your hosts in those groups as inventories/example does.",
        )
    _refuse_strays(run)
    if run.job in ("renew_certificates", "kubeconfig") and not set(run.in_play) & set(run.control_planes):
        raise FleetError(f"{run.job}.yml needs a host of [{CONTROL_PLANES}], and this run has none.", "Add one.")
    if not set(run.in_play) & set(run.inventory):
        raise FleetError(
            f"--limit {run.limit} matches no host in {_GROUPS}.",
            "Correct the limit, or add the host to one of those groups.",
        )


def _refuse_strays(run: Run) -> None:
    outside = sorted((set(run.in_play) & set(run.groups["all"])) - set(run.inventory))
    classed = {name: run.variable(name, "group_names") for name in outside if run.variable(name, "gpu_class")}
    # Even the implicit localhost has the variables of the group all, and those of -e.
    for_all = bool(classed) and bool(run.variable("localhost", "gpu_class"))
    if strays := spelling.strays(classed, (CONTROL_PLANES, WORKERS), for_all):
        raise FleetError(
            f"These have a gpu_class but are not in {_GROUPS}, so they would be left out: {', '.join(strays)}.",
            f"Put them in [{WORKERS}], or take their gpu_class away, or leave them out with --limit.",
        )


def _refuse_unread_ini(run: Run) -> None:
    """Before 2.19, Ansible passes over the .ini files of a folder, and does not say so."""
    if run.groups["all"]:
        return
    files = sorted(path for source in run.inventory_sources for path in Path(source).glob("*.ini"))
    if files and ".ini" in constants.config.get_config_value("INVENTORY_IGNORE_EXTS"):
        raise FleetError(
            "The inventory is empty, because this Ansible does not read the .ini files in a folder.",
            f"Name the file: -i {files[0]}",
        )
