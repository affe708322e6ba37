"""Finds the manual's pages, and the terminal output that they show."""

import re

from tools.collection import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("roles/*/README.md")])
OUTPUT = re.compile(r"^ *<!-- output: (\S+) -->\n( *)```text\n(.*?)^ *```", re.M | re.S)
# The end of a pod's name, and the lab's containerd, which follows Debian's, with the width of its column.
VARIES = re.compile(r"-[0-9a-z]{8,10}-[0-9a-z]{5}\b|(?<=containerd )\d\.\S+ +|(?<=RUNTIME) +")


def outputs(name):
    """Return the lines of each block that is marked as the output of that run."""
    found = [each for page in PAGES for each in OUTPUT.findall(page.read_text(encoding="utf-8"))]
    return [[line.removeprefix(indent) for line in text.splitlines()] for mark, indent, text in found if mark == name]


def assert_shown(name, printed):
    """Each block must be in the run's output, line for line. A line of three dots stands for any lines."""
    assert outputs(name), f"No page shows the output {name}."
    for lines in outputs(name):
        plain = [VARIES.sub("", line) for line in lines]
        pattern = "".join(r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + r" *\n" for line in plain)
        assert re.search("^" + pattern, VARIES.sub("", printed), re.M), "\n".join(
            [*lines, "is not in:", printed[-8000:]]
        )
