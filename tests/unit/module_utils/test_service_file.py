"""The one way to change a service's file."""

import json
from pathlib import Path

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import service_file
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import HostError
from ansible_collections.gpufleet.k8s.plugins.module_utils.service_file import Edit

FILE = "/etc/service/config"
OLD = b"\xef\xbb\xbfold\r\n"


@pytest.fixture(autouse=True)
def service(host):
    """A service that loads its file when restarted, and is unwell on the word `bad`."""
    host.program("systemctl", f"case $1 in show) echo ActiveState=active;; restart) cat .{FILE} > loaded || :;; esac")
    host.program("parser", '[ "$(cat "$1")" != invalid ] || { echo "line 1" >&2; exit 1; }')
    host.program("journalctl", prints='level=info msg="failed, password=hunter2"\nlevel=fatal msg="failed to load"\n')
    host.write(FILE, OLD).chmod(0o640)


def change(host, content, observed=None):
    def problem():
        return "unwell" if host.machine.read("/loaded") == "bad" else ""

    observed = host.machine.user_file(FILE)["sha256"] if observed is None else observed
    return service_file.change(
        host.machine, [Edit(FILE, content, observed)], service_file.Service("s", ["parser", "%s"], problem, 0.6)
    )


def assert_as_before(host):
    assert (host.path(FILE).read_bytes(), host.path(FILE).stat().st_mode & 0o777) == (OLD, 0o640)
    assert list(host.path(FILE).parent.iterdir()) == [host.path(FILE)]


def test_change_keeps_the_mode_and_backs_up_out_of_the_services_sight(host):
    backup = Path(change(host, "new")["backup"])
    assert (host.machine.read("/loaded"), backup.read_bytes()) == ("new", OLD)
    assert [path.stat().st_mode & 0o777 for path in (host.path(FILE), backup, backup.parent)] == [0o640, 0o640, 0o700]
    assert backup.parents[1] == host.path("/var/lib/gpufleet/backups")
    assert json.loads(Path(f"{backup.parent}.json").read_text()) == {"format": 1, "path": FILE}
    assert list(host.path(FILE).parent.iterdir()) == [host.path(FILE)]


def test_same_text_restarts_only_a_service_that_is_unwell(host):
    assert (change(host, "old\r\n"), host.calls()) == ({"changed": False}, [])
    host.write("/loaded", "bad")
    assert change(host, "old\r\n") == {"changed": True}
    assert_as_before(host)


@pytest.mark.parametrize(
    ("content", "observed", "message"),
    [
        ("new", "0" * 64, "changed while.*run again"),
        ("new", "", "changed while"),
        ("invalid", None, "parser rejects.*line 1"),
    ],
)
def test_nothing_is_written_or_restarted(host, content, observed, message):
    with pytest.raises(HostError, match=message):
        change(host, content, observed)
    assert_as_before(host)
    assert "systemctl restart s" not in host.calls()


def test_unwell_service_gets_its_old_file_back(host):
    with pytest.raises(HostError, match=r"unwell.*running as before.*\n.*failed to load") as caught:
        change(host, "bad")
    assert_as_before(host)
    assert host.path("/loaded").read_bytes() == OLD
    assert "hunter2" not in str(caught.value)


def test_rollback_removes_a_file_that_was_missing(host):
    host.path(FILE).unlink()
    with pytest.raises(HostError, match="unwell"):
        change(host, "bad")
    assert list(host.path(FILE).parent.iterdir()) == []


@pytest.mark.parametrize(("state", "message"), [("active", "did NOT come back"), ("inactive", "stopped as before")])
def test_failing_restart_is_told_truthfully(host, state, message):
    host.program("systemctl", '[ "$1" != restart ]', prints=f"ActiveState={state}\n")
    with pytest.raises(HostError, match=message):
        change(host, "new")
    assert_as_before(host)


def test_symlink_is_written_through(host):
    real = host.path(FILE).rename(host.path("/srv/config"))
    host.path(FILE).symlink_to(real)
    backup = Path(change(host, "new")["backup"])
    assert (host.path(FILE).is_symlink(), real.read_text(), backup.read_bytes()) == (True, "new", OLD)


@pytest.mark.parametrize(("state", "verb"), [("active", "reload"), ("inactive", "restart")])
def test_a_service_that_can_reload_is_restarted_only_if_it_is_down(host, state, verb):
    host.program("systemctl", prints=f"ActiveState={state}\n")
    docker = service_file.Service("s", [], str, 1, "reload")
    service_file.change(host.machine, [Edit(FILE, "new", host.machine.user_file(FILE)["sha256"])], docker)
    assert [call for call in host.calls() if "reload" in call or "restart" in call] == [f"systemctl {verb} s"]


def test_a_service_that_answers_and_then_exits_gets_its_old_file_back(host):
    host.program("systemctl", "echo ActiveState=active; [ -e dead ] && echo MainPID=0 || echo MainPID=7")
    answers = []

    def problem():
        answers.append("")
        if len(answers) == 2:
            host.write("/dead", "")
        return ""

    service = service_file.Service("s", [], problem, 60, settle=30)
    with pytest.raises(HostError, match=r"it exited\. The old file is back"):
        service_file.change(host.machine, [Edit(FILE, "new", host.machine.user_file(FILE)["sha256"])], service)
    assert_as_before(host)


def test_two_files_come_back_together_and_a_hopeless_service_is_not_waited_for(host):
    edits = [Edit("/etc/other", "new", ""), Edit(FILE, "new", host.machine.user_file(FILE)["sha256"])]
    with pytest.raises(HostError, match="unwell"):
        service_file.change(
            host.machine, edits, service_file.Service("s", [], lambda: "unwell", 600, hopeless=lambda: True)
        )
    assert_as_before(host)
    assert not host.path("/etc/other").exists()
