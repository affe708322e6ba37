"""The controller's own cost, through the real ansible-playbook, on hosts that answer from a file."""

from statistics import median_low

from tests.bench.figures import Figure
from tests.bench.recorded_runs import recorded


def _in_turn(repeats, *jobs):
    """Return each job's costs. They alternate, so that a busy spell of the machine falls on all."""
    return zip(*([job(number) for job in jobs] for number in range(repeats)), strict=True)


def _seconds(costs):
    return [cost.seconds for cost in costs]


def _converged(title, playbook, size, says, ratio, repeats):
    with recorded(size) as fleet:
        base, own = _in_turn(
            repeats,
            lambda __: fleet.succeeds(fleet.baseline),
            lambda __: fleet.succeeds(playbook, gpu_status_fail_on_drift=True).says(says),
        )
    yield Figure(f"{title}, {size} hosts, against a play of one task", "s", _seconds(own), _seconds(base), ratio=ratio)
    yield Figure("  peak memory", "MiB", [cost.mib for cost in own], [cost.mib for cost in base], limit=1024)
    yield Figure("  tasks for a worker", "tasks", [median_low(cost.tasks.values()) for cost in own], limit=1)
    yield Figure("  API requests", "requests", [len(cost.requests) for cost in own])


def figures(repeats):
    yield from _converged("Converged site.yml", "site.yml", 1000, "Nothing to do on 1000 hosts", 1.5, repeats)
    yield from _converged("status.yml", "playbooks/status.yml", 300, "= Status =", 1.4, repeats)
    with recorded(100) as fleet:
        new, same = _in_turn(
            repeats,
            lambda number: fleet.succeeds("site.yml", gpu_node_labels={"team": f"t{number}"}).says(f"team=t{number}"),
            lambda number: fleet.succeeds("site.yml", gpu_node_labels={"team": f"t{number}"}).says("Nothing to do"),
        )
    yield Figure("A new label on 100 nodes, against a converged run", "s", _seconds(new), _seconds(same), ratio=1.5)
