"""A converged run, the reading of a host and a class switch, on the demo's hosts."""

import json
import re
from collections import defaultdict
from functools import partial

from tests.bench.figures import Figure
from tests.bench.runs import bare, converged, cordons, gathering_facts
from tests.scenarios.harness.hosts import ROOT, module_calls, shell, written

_TIMED_PYTHON = """#!/bin/bash
/usr/bin/python3 "$@" && times > /run/module-times
"""


def _on_the_host(fleet, module):
    """Return the processor time that a module takes on gpu1, with the programs that it runs."""
    play = fleet.folder / "module.yml"
    play.write_text(json.dumps([{"hosts": "gpu1", "become": True, "gather_facts": False, "tasks": [{module: None}]}]))
    with written("gpu1", "/opt/timed-python", _TIMED_PYTHON):
        fleet.succeeds(playbook=str(play), ansible_python_interpreter="/opt/timed-python")
    times = re.findall(r"(\d+)m([\d.]+)s", shell("gpu1", "cat /run/module-times"))
    return sum(60 * int(minutes) + float(seconds) for minutes, seconds in times)


def figures(repeats):
    hosts = ("cp1", "gpu1", "gpu2", "share1", "volc1")
    with bare(*hosts) as fleet:
        (fleet.folder / "hosts.ini").write_text((ROOT / "inventories/lab/hosts").read_text())
        fleet.succeeds()
        site, base = defaultdict(list), defaultdict(list)
        for __ in range(repeats):
            gathering_facts(base, fleet)
            before = {host: module_calls(host) for host in hosts}
            converged(site, fleet)
            site["calls"].append(max(module_calls(host) - before[host] for host in hosts))
            base["read"].append(_on_the_host(fleet, "ansible.builtin.setup"))
            site["read"].append(_on_the_host(fleet, "gpufleet.k8s.gpu_node_facts"))
        yield Figure("Converged site.yml, against gathering facts", "s", site["s"], base["s"], ratio=1.3)
        yield Figure("  module calls on a host", "calls", site["calls"], limit=3)
        yield Figure("  API requests", "requests", site["requests"])
        yield Figure("Processor time to read a host, against setup", "s", site["read"], base["read"], ratio=1)
        classes = ["gpushare", "volcano", "mps", "exclusive"]
        switch = partial(fleet.succeeds, "--limit", "gpu1", playbook="switch_class")
        cordoned = [cordons(["gpu1"], partial(switch, gpu_new_class=name))[0] for name in classes]
        yield Figure("Cordoned in a class switch", "s", cordoned, limit=45)
