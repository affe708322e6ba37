"""The runs whose output the manual shows: a first cluster, a refusal, and a run with a tag."""

import re

import pytest

from tests.manual import assert_shown
from tests.scenarios.harness.cluster import deploy, example, kubectl, out_of_service, reaches
from tests.scenarios.harness.fleet import COMPUTED
from tests.scenarios.harness.hosts import ROOT, fault, loaded, shell

pytestmark = pytest.mark.long

HOSTS = ("cp1", "node01", "node02")
INVENTORY = ("cp1", "node01 gpu_class=exclusive", "node02 gpu_class=exclusive")
AS_BY_DEFAULT = {"gpu_containerd_source": None}
OLDER = {"gpu_driver_version": "570.211.01"}


def test_the_plan_of_a_first_cluster(fleet):
    assert_shown("first-plan", fleet.changes_nothing(HOSTS, "--check", **AS_BY_DEFAULT).output)


def test_the_first_run_is_quiet_with_no_ansible_cfg(fleet):
    fleet.cwd, fleet.default_playbook = fleet.folder, ROOT / "site.yml"
    output = fleet.succeeds(**AS_BY_DEFAULT).output
    assert "GPU 0: Tesla T4" in kubectl("logs", reaches(example("exclusive"), "Succeeded")["metadata"]["name"])
    assert len(re.findall("^skipping", output, re.M)) < 20
    assert_shown("first-run", output)


def test_a_missing_consent_is_the_last_thing_before_the_recap(fleet):
    deploy("train", "node01", 1)
    output = fleet.refuses(HOSTS, "--limit", "node01", **OLDER).output
    assert (
        output.partition("PLAY RECAP")[0]
        .replace("NO MORE HOSTS LEFT", "")
        .strip("*\n ")
        .endswith("gpu_allow_drain=true")
    )
    assert_shown("refusal", output)


def test_a_tag_changes_one_role_and_still_drains_and_proves(fleet):
    wanted = {**OLDER, "gpu_toolkit_version": "1.19.1", "gpu_allow_drain": True}
    outcome = fleet.succeeds("--limit", "node01", "--tags", "nvidia_driver", **wanted).says(
        "evict default/train", COMPUTED
    )
    assert (loaded("node01"), out_of_service("node01")) == ("570.211.01", None)
    assert "1.20.2" in shell("node01", "nvidia-ctk --version")
    kubectl("rollout", "status", "deployment/train", "--timeout=120s")
    assert_shown("tagged-run", outcome.output)


def test_labels_by_their_tag(fleet):
    fleet.succeeds("--tags", "node_class", gpu_toolkit_version="1.19.1", gpu_node_labels={"rack": "a"})
    assert kubectl("get", "nodes", "-l", "rack=a", "-o", "name").split() == ["node/node01", "node/node02"]


def test_an_unknown_tag(fleet):
    assert_shown("unknown-tag", fleet.fails("--tags", "driver").output)


def test_the_status(fleet):
    shell("node02", "systemctl stop nvidia-persistenced; rmmod nvidia_uvm")
    assert_shown("status", fleet.succeeds(playbook=ROOT / "playbooks/status.yml", gpu_node_labels={"rack": "a"}).output)


def test_a_sick_card(fleet):
    with fault("node02", "xid-119"):
        shell("node02", "modprobe nvidia_uvm")
        assert_shown("health", fleet.fails(playbook=ROOT / "playbooks/health.yml").output)
