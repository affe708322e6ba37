"""`make test-all`, with parts that only note that they ran."""

import subprocess

import pytest

from tools import all_tests
from tools.collection import ROOT


@pytest.fixture
def checkout(tmp_path):
    (root := tmp_path / "checkout").mkdir()
    (root / ".gitignore").write_text(".test-results/\n")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], [*author, "commit", "--message=first"]):
        subprocess.run(["git", *words], cwd=root, check=True, capture_output=True)
    return root


def suite(root, **scripts):
    return all_tests.Suite(
        root, {name: ["sh", "-c", f"echo {name} >> ../ran; {each}"] for name, each in scripts.items()}
    )


def ran(root):
    return (root.parent / "ran").read_text().split()


def test_a_run_that_was_stopped_goes_on_where_it_was(checkout, capsys):
    both = suite(checkout, first="true", second="echo 'SKIPPED [1] test_guest.py:4: NO QEMU'")
    assert (both.run(["first"]), both.show([])) == (True, False)
    assert "second  NOT RUN" in capsys.readouterr().out
    assert (both.run([]), both.run([]), ran(checkout)) == (True, True, ["first", "second"])
    assert "NO QEMU" in capsys.readouterr().out


def test_a_failure_stops_no_other_part_and_is_not_retried_unasked(checkout):
    both = suite(checkout, flaky="test -e ../again || { touch ../again; false; }", sound="true")
    assert (both.run([]), both.run([]), ran(checkout)) == (False, False, ["flaky", "sound"])
    assert both.run(["flaky"])


def test_a_result_does_not_count_for_other_files(checkout, capsys):
    one = suite(checkout, only="true")
    one.run([])
    (checkout / "new.py").touch()
    assert (one.show([]), "EARLIER" in capsys.readouterr().out) == (False, True)
    assert (one.run([]), ran(checkout)) == (True, ["only", "only"])
    assert capsys.readouterr().out.endswith("+\n")


@pytest.mark.parametrize(
    ("changed", "again"),
    [
        ("tests/scenarios/test_own.py", ["own", "lint"]),
        ("tests/scenarios/shared/test_first.py", ["shared", "lint"]),
        ("tests/unit/test_other.py", ["lint"]),
        ("tests/scenarios/watch.py", ["own", "shared", "lint"]),
        ("roles/test_looks_like_one.py", ["own", "shared", "lint"]),
    ],
)
def test_of_the_tests_only_its_own_outdate_a_scenarios_result(checkout, changed, again):
    for path in ("tests/scenarios/test_own.py", "tests/scenarios/shared/test_first.py", changed):
        (checkout / path).parent.mkdir(parents=True, exist_ok=True)
        (checkout / path).touch()
    reads = {"own": "tests/scenarios/test_own.py", "shared": "tests/scenarios/shared", "lint": "."}
    three = all_tests.Suite(checkout, {key: ["sh", "-c", f"echo {key} >> ../ran", reads[key]] for key in reads})
    three.run([])
    (checkout / changed).write_text("# mended")
    assert (three.run([]), ran(checkout)) == (True, [*reads, *again])


def test_every_scenario_is_in_one_part():
    named = [ROOT / command[-1] for command in all_tests.parts(ROOT).values()]
    files = list(ROOT.glob("tests/scenarios/**/test_*.py"))
    assert {sum(map(path.is_relative_to, named)) for path in files} == {1}


def test_every_scenario_of_molecule_is_in_a_part():
    commands = [*map(" ".join, all_tests.parts(ROOT).values()), (ROOT / "Makefile").read_text()]
    names = [path.parent.name for path in ROOT.glob("molecule/*/molecule.yml")]
    assert names and [name for name in names if not any(f"-s {name}" in each for each in commands)] == []
