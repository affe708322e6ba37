# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Names the hosts for a stage of the run."""

DOCUMENTATION = r"""
name: internal_hosts
short_description: Name the hosts for a stage of the run (internal)
description:
  - C(inventory) gives the pattern of the hosts whose inventory is checked, none of which is contacted.
  - C(playbook) gives the pattern of the hosts that the playbook is for.
  - C(outside) lists the hosts beyond the run that must be read.
  - C(checked) gives the pattern of the hosts that go on once the run is planned, and C(relabelled) that of the nodes
    whose labels are all that changes.
  - C(new), C(agents) and C(serving) give the host pattern of the play that changes those hosts or their schedulers.
  - C(batches) gives the sizes of the last one's batches.
  - C(quarantine) and C(sick) give the pattern of the hosts to close, and of those that fail when the run ends.
  - C(control_planes) gives that of the hosts whose static pods an upgrade changes.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  _terms:
    description: One of those words.
    required: true
"""

from typing import Any, get_args

from ansible.plugins.lookup import LookupBase

from ..plugin_utils.model.values import plain
from ..plugin_utils.run import command_line, listing
from ..plugin_utils.run.host_planner import layers_of, needs_cluster
from ..plugin_utils.run.state import CONTROL_PLANES, WORKERS, Run, Stage

TERMS = ("inventory", "playbook", "outside", *get_args(Stage))
OPTIONS = ("layer", "job")


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **options: Any) -> list[Any]:
        run = Run(variables, plain(options.get("job", "")))
        stage, playbook = plain(terms[0]), plain(variables.get("__gpu_playbook", "site"))
        if stage == "outside":
            return run.outsiders() if needs_cluster(layers_of(plain(options["layer"]))) else []
        if stage == "batches":
            return list(run.stage("batches") or [1])
        any_group = playbook == "host" or (playbook == "mirror_list" and not run.inventory)
        if command_line.lists_hosts():
            if any_group:
                return ["!all" if stage == "agents" else "all"]
            hosts = listing.hosts(run, self._loader, stage, plain(variables.get("__gpu_only_class", "")))
        elif stage == "inventory":
            # Ansible leaves `all` empty if it gave up on the inventory halfway.
            return [",".join(["all", "localhost", *(() if run.groups["all"] else run.inventory)])]
        elif run.passed_over:
            hosts = []
        elif stage == "playbook":
            return ["all" if any_group else f"{CONTROL_PLANES},{WORKERS}"]
        else:
            idle = variables.get("ansible_check_mode") and stage not in ("checked", "sick")
            hosts = [] if idle else run.stage(stage) or []
        return [",".join(hosts.values() if isinstance(hosts, dict) else hosts) or "!all"]
