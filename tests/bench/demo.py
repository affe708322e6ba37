"""A converged run and a class switch, on the demo's hosts."""

from collections import defaultdict
from functools import partial

from tests.bench.figures import Figure
from tests.bench.runs import bare, converged, cordons, gathering_facts
from tests.scenarios.harness import ROOT, module_calls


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
        yield Figure("Converged site.yml, against gathering facts", "s", site["s"], base["s"], ratio=4)
        yield Figure("  module calls on a host", "calls", site["calls"], limit=3)
        classes = ["gpushare", "volcano", "mps", "exclusive"]
        switch = partial(fleet.succeeds, "--limit", "gpu1", playbook="switch_class")
        cordoned = [cordons(["gpu1"], partial(switch, gpu_new_class=name))[0] for name in classes]
        yield Figure("Cordoned in a class switch", "s", cordoned, limit=45)
