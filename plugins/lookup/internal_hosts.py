# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Names the hosts for a stage of the run."""

DOCUMENTATION = r"""
name: internal_hosts
short_description: Name the hosts for a stage of the run (internal)
description:
  - C(everyone) gives the pattern of the cluster's hosts, or C(all) in an inventory that has none.
  - C(outside) lists the hosts beyond the run that must be read.
  - C(new), C(agents) and C(serving) give the host pattern of the play that changes those hosts or their schedulers.
  - C(batches) gives the sizes of the last one's batches.
author: gpufleet.k8s maintainers (!UNKNOWN)
options:
  _terms:
    description: One of those words.
    required: true
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils.model.values import plain
from ..plugin_utils.run.host_planner import layers_of, needs_cluster
from ..plugin_utils.run.state import CONTROL_PLANES, WORKERS, Run

TERMS = ("everyone", "outside", "new", "agents", "serving", "batches")
OPTIONS = ("layer", "job")


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **options: Any) -> list[Any]:
        run = Run(variables, plain(options.get("job", "")))
        if terms[0] == "everyone":
            return [f"{CONTROL_PLANES},{WORKERS}" if run.inventory else "all"]
        if terms[0] == "outside":
            return run.outsiders() if needs_cluster(layers_of(plain(options["layer"]))) else []
        if terms[0] == "batches":
            return list(run.stage("batches") or [1])
        hosts = [] if variables.get("ansible_check_mode") else run.stage(plain(terms[0])) or []
        return [",".join(hosts.values() if isinstance(hosts, dict) else hosts) or "!all"]
