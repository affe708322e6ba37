"""The same jobs on a real cluster of 2 nodes and of 20."""

from collections import defaultdict

from tests.bench.figures import Figure
from tests.bench.runs import bare, converged, gathering_facts, measure
from tests.scenarios.harness import kubectl, lab

_NODES = [f"node{number:02}" for number in range(1, 22)]
_LINES = [f"{name} gpu_class=exclusive" for name in _NODES]


def _remove(*names):
    lab("down", *names)
    kubectl("delete", "nodes", *names)
    for name in names:
        kubectl("delete", "pods", "-A", f"--field-selector=spec.nodeName={name}", "--force")


def _at_size(fleet, size, repeats):
    """The node that is added is a bare one each time."""
    samples = defaultdict(lambda: defaultdict(list))
    fleet.inventory("cp1", *_LINES[:size]).succeeds()
    for __ in range(repeats):
        gathering_facts(samples["facts"], fleet)
        converged(samples["site.yml"], fleet)
        # Not failing on drift: on few cores, reading 20 hosts starves the scheduler, and status then says so.
        converged(samples["status.yml"], fleet, playbook="status")
    fleet.inventory("cp1", *_LINES[:size], _LINES[-1])
    for __ in range(repeats):
        lab("up", _NODES[-1])
        measure(samples["add"], fleet, "--limit", _NODES[-1])
        _remove(_NODES[-1])
    return samples


def figures(repeats):
    with bare("cp1") as fleet:
        for joined in (7, 14, 20):  # a few at a time, which two cores can bear
            lab("up", *_NODES[:joined])
            fleet.inventory("cp1", *_LINES[:joined]).succeeds()
        many = _at_size(fleet, 20, repeats)
        _remove(*_NODES[2:20])
        few = _at_size(fleet, 2, repeats)
    for job in ("site.yml", "status.yml"):
        yield Figure(f"Converged {job}, 20 nodes against 2", "s", many[job]["s"], few[job]["s"], ratio=5)
        yield Figure("  peak memory", "MiB", many[job]["MiB"], few[job]["MiB"], ratio=2)
        yield Figure("  API requests", "requests", many[job]["requests"], few[job]["requests"], ratio=1)
    yield Figure("Gathering facts, 20 nodes against 2", "s", many["facts"]["s"], few["facts"]["s"])
    yield Figure("Adding a node to 20, against to 2", "s", many["add"]["s"], few["add"]["s"], ratio=1.2)
