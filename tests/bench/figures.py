"""Samples of a job beside those of its baseline, and the table that shows them."""

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report import table

COLUMNS = ("job", "median", "baseline", "ratio", "target", "verdict")


@dataclass
class Figure:
    """`ratio` limits the job against its baseline, and `limit` the job itself."""

    job: str
    unit: str
    samples: list
    baseline: list = ()
    ratio: float | None = None
    limit: float | None = None

    def row(self):
        value, base = median(self.samples), median(self.baseline) if self.baseline else None
        checks = {}
        if self.ratio:
            checks[f"ratio {self.ratio:.2g}"] = value <= self.ratio * base
        if self.limit:
            checks[f"{self.limit} {self.unit}"] = value <= self.limit
        return {
            "job": self.job,
            "median": f"{value:.4g} {self.unit}",
            "baseline": base and f"{base:.4g} {self.unit}",
            "ratio": base and f"{value / base:.2f}",
            "target": ", ".join(checks),
            "verdict": checks and ("met" if all(checks.values()) else "MISSED"),
        }


def render(figures):
    return table.render([figure.row() for figure in figures], COLUMNS)


def tree_mib(pid):
    """Of a process and all its descendants, with what they share counted once. One that has ended has none."""
    try:
        found = re.search(r"^Pss:\s+(\d+) kB", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.M)
        children = [
            child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()
        ]
    except (FileNotFoundError, ProcessLookupError):
        return 0
    return (int(found[1]) / 1024 if found else 0) + sum(map(tree_mib, children))
