"""The same jobs on a real cluster of 2 nodes and of 20."""

from collections import defaultdict

from tests.bench.figures import Figure
from tests.bench.runs import bare, converged, measure
from tests.scenarios.harness import kubectl, lab

_NODES = [f"node{number:02}" for number in range(1, 22)]


def _at_size(fleet, size, repeats):
    """The node that is added is a bare one each time."""
    lines, added = [f"{name} gpu_class=exclusive" for name in _NODES], _NODES[-1]
    for joined in [*range(8, size, 6), size]:  # a few at a time, which two cores can bear
        lab("up", *_NODES[:joined])
        fleet.inventory("cp1", *lines[:joined]).succeeds()
    samples = defaultdict(lambda: defaultdict(list))
    for _ in range(repeats):
        converged(samples["site.yml"], fleet)
        converged(samples["status.yml"], fleet, playbook="status", gpu_status_fail_on_drift=True)
    fleet.inventory("cp1", *lines[:size], lines[-1])
    for _ in range(repeats):
        lab("up", added)
        measure(samples["add"], fleet, "--limit", added)
        lab("down", added)
        kubectl("delete", "node", added)
        kubectl("delete", "pods", "-A", f"--field-selector=spec.nodeName={added}", "--force")
    return samples


def figures(repeats):
    with bare("cp1") as fleet:
        few, many = _at_size(fleet, 2, repeats), _at_size(fleet, 20, repeats)
    for job in ("site.yml", "status.yml"):
        yield Figure(f"Converged {job}, 20 nodes against 2", "s", many[job]["s"], few[job]["s"], ratio=5)
        yield Figure("  peak memory", "MiB", many[job]["MiB"], few[job]["MiB"], ratio=2)
        yield Figure("  API requests", "requests", many[job]["requests"], few[job]["requests"], ratio=1)
    yield Figure("Adding a node to 20, against to 2", "s", many["add"]["s"], few["add"]["s"], ratio=1.2)
