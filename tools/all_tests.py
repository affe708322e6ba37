"""Runs every test, part by part, and keeps each part's result, so that a run that was stopped resumes.

A result counts for the files that it ran on. One that failed stands until its part is named or a file changes.
A scenario reads no other test, so to mend one of those does not outdate its result.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from .collection import ROOT

Parts = dict[str, list[str]]

_SCENARIOS = "tests/scenarios/"


class Result(NamedTuple):
    passed: bool
    seconds: int
    commit: str  # with a plus if files had been changed since
    tree: str
    skipped: list[str]  # as pytest gives the reasons


def parts(root: Path) -> Parts:
    """Return the command of each. Together they are all the tests."""
    targets = ("lint", "unit", "molecule", "test-oldest", "test-newest", "package")
    files, shared = root.glob(f"{_SCENARIOS}test_*.py"), root.glob(f"{_SCENARIOS}*/conftest.py")
    scenarios = sorted([*files, *(path.parent for path in shared)])
    return {
        **{name: ["make", name] for name in targets},
        "judges": ["pytest", "tests/judges", "-m", "long"],
        **{f"molecule-{name}": ["molecule", "test", "-s", name] for name in ("dnf", "roles")},
        **{path.stem.removeprefix("test_"): ["pytest", str(path.relative_to(root))] for path in scenarios},
    }


class Suite:
    def __init__(self, root: Path, commands: Parts) -> None:
        self._root, self._commands, self._folder = root, commands, root / ".test-results"

    def _git(self, *words: str, **environment: str) -> str:
        return subprocess.check_output(["git", *words], cwd=self._root, env=os.environ | environment, text=True).strip()

    def _tree(self, name: str) -> str:
        """Name the files that a part may read, as they are, committed or not."""
        own = [word for word in self._commands[name] if word.startswith(_SCENARIOS)]
        with tempfile.TemporaryDirectory() as folder:
            for paths in ([".", ":(exclude,glob)tests/**/test_*.py"], own) if own else (["."],):
                self._git("add", "--", *paths, GIT_INDEX_FILE=f"{folder}/index")
            return self._git("write-tree", GIT_INDEX_FILE=f"{folder}/index")

    def _kept(self, name: str) -> Result | None:
        path = self._folder / f"{name}.json"
        return Result(**json.loads(path.read_text())) if path.exists() else None

    def _run(self, name: str) -> None:
        tree, log, start = self._tree(name), self._folder / f"{name}.log", time.monotonic()
        commit = self._git("rev-parse", "--short", "HEAD") + "+" * bool(self._git("status", "--porcelain"))
        print(f"{shlex.join(self._commands[name])} > {log.relative_to(self._root)}", flush=True)
        self._folder.mkdir(exist_ok=True)
        with log.open("w") as stream:
            code = subprocess.call(
                self._commands[name], cwd=self._root, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream
            )
        skipped = [line for line in log.read_text(errors="replace").splitlines() if line.startswith("SKIPPED ")]
        result = Result(code == 0, round(time.monotonic() - start), commit, tree, skipped)
        (self._folder / f"{name}.json").write_text(json.dumps(result._asdict()))

    def run(self, named: list[str]) -> bool:
        """Run those that are named, or else all that have no result for these files. Say whether they passed."""
        for name in named or self._commands:
            if named or not (kept := self._kept(name)) or kept.tree != self._tree(name):
                self._run(name)
        return self.show(named)

    def show(self, named: list[str]) -> bool:
        """Print the last result of each, and say whether all passed on these files."""
        width, passed = max(map(len, self._commands)), True
        for name in named or self._commands:
            kept, tree = self._kept(name), self._tree(name)
            passed &= bool(kept and kept.passed and kept.tree == tree)
            if kept:
                verdict, age = "passed" if kept.passed else "FAILED", ", an EARLIER state" * (kept.tree != tree)
                print(f"{name:{width}}  {verdict} in {kept.seconds} s on {kept.commit}{age}", *kept.skipped, sep="\n  ")
            else:
                print(f"{name:{width}}  NOT RUN")
        return passed


def main() -> None:
    commands = parts(ROOT)
    parser = argparse.ArgumentParser(prog="python -m tools.all_tests", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(commands)}")
    parser.add_argument("--show", action="store_true", help="run nothing, and print the results that were kept")
    parser.add_argument("--list", action="store_true", help="run nothing, and print the parts' names as JSON")
    arguments, suite = parser.parse_args(), Suite(ROOT, commands)
    if unknown := [name for name in arguments.parts if name not in commands]:
        parser.error(f"there is no part {', '.join(unknown)}; there are {', '.join(commands)}")
    if arguments.list:
        print(json.dumps(list(commands)))
    elif not (suite.show if arguments.show else suite.run)(arguments.parts):
        sys.exit(1)


if __name__ == "__main__":
    main()
