"""Refuses a run that would match no host, which Ansible itself would call a success."""

from pathlib import Path

from ansible import constants

from ..plugin_utils import spelling
from ..plugin_utils.action import ControllerAction
from ..plugin_utils.errors import FleetError
from ..plugin_utils.run import CONTROL_PLANES, WORKERS
from ..plugin_utils.values import Data, plain


class ActionModule(ControllerAction):
    def act(self, args: Data) -> Data:
        if not plain(self.task_vars["groups"]["all"]):
            self._refuse_unread_ini()
        if args.get("any_group"):
            if not set(plain(self.task_vars["ansible_play_hosts_all"])) & set(plain(self.task_vars["groups"]["all"])):
                raise FleetError("No host of the inventory is in this run.", "Check the path given to -i, and --limit.")
            return {}
        if self.state.job in ("switch_class", "maintenance") and not self.task_vars.get("ansible_limit"):
            raise FleetError(f"{self.state.job}.yml runs only on nodes that you name.", "Add --limit NODE.")
        groups = f"[{CONTROL_PLANES}] or [{WORKERS}]"
        if not self.state.inventory:
            others = [name for name in plain(self.task_vars["groups"]) if name not in ("all", "ungrouped")]
            raise FleetError(
                f"The inventory has no host in {groups}, so there is nothing to run on. "
                + (f"Its groups are: {', '.join(others)}." if others else "It has no groups at all."),
                "Check the path given to -i, and put your hosts in those groups as inventories/example does.",
            )
        self._refuse_strays(groups)
        if not set(plain(self.task_vars["ansible_play_hosts_all"])) & set(self.state.inventory):
            raise FleetError(
                f"--limit {self.task_vars.get('ansible_limit')} matches no host in {groups}.",
                "Correct the limit, or add the host to one of those groups.",
            )
        return {}

    def _refuse_strays(self, groups: str) -> None:
        hosts, known = self.task_vars["hostvars"], plain(self.task_vars["groups"])
        outside = (set(plain(self.task_vars["ansible_play_hosts_all"])) & set(known["all"])) - set(self.state.inventory)
        classed = {name: plain(hosts[name]["group_names"]) for name in sorted(outside) if hosts[name].get("gpu_class")}
        # Even the implicit localhost has the variables of the group all, and those of -e.
        for_all = bool(classed) and bool(hosts["localhost"].get("gpu_class"))
        strays = spelling.strays(classed, (CONTROL_PLANES, WORKERS), for_all)
        if strays:
            raise FleetError(
                f"These have a gpu_class but are not in {groups}, so they would be left out: {', '.join(strays)}.",
                f"Put them in [{WORKERS}], or take their gpu_class away, or leave them out with --limit.",
            )

    def _refuse_unread_ini(self) -> None:
        """Before 2.19, Ansible passes over the .ini files of a folder, and does not say so."""
        sources = plain(self.task_vars["ansible_inventory_sources"])
        files = sorted(path for source in sources for path in Path(source).glob("*.ini"))
        if files and ".ini" in constants.config.get_config_value("INVENTORY_IGNORE_EXTS"):
            raise FleetError(
                "The inventory is empty, because this Ansible does not read the .ini files in a folder.",
                f"Name the file: -i {files[0]}",
            )
