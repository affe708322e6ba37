"""Measures each job beside its baseline, and prints medians and ratios. A missed target is shown, and fails nothing."""

import argparse

from tests.bench import controller, demo, driver, figures

GROUPS = {"controller": controller.figures, "demo": demo.figures, "driver": driver.figures}

parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
parser.add_argument("--only", action="append", choices=GROUPS, help="measure this group; may be repeated")
parser.add_argument("--repeats", type=int, default=3, choices=range(1, 100), metavar="N", help="samples (default 3)")
arguments = parser.parse_args()
for name in arguments.only or GROUPS:
    print(f"Measuring: {name}", flush=True)
    print(figures.render(list(GROUPS[name](arguments.repeats))), end="\n\n", flush=True)
