"""A run that is bound to an approved plan."""

import json

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.report import published

from tests.unit.clusters import plan
from tests.unit.hosts import bare, holder, serving


def fleet(host, retire=()):
    return {"hosts": {host.name: plan(host)}, "removed_classes": list(retire)}


def approved(host):
    return json.loads(json.dumps(published.plan(fleet(host), [])))


def test_the_same_plan_or_less_may_go_ahead():
    assert published.departures(fleet(bare()), approved(bare())) == []
    assert published.departures(fleet(serving()), approved(bare())) == []


def test_a_new_step_is_named():
    upgrade = serving(variables={"gpu_driver_version": "580.65.06"})
    (refusal,) = published.departures(fleet(upgrade, ["mps"]), approved(serving()))
    assert "  - gpu1: install driver 580.65.06" in refusal
    assert "  - remove what the mps class runs" in refusal


def test_a_step_that_has_come_to_disturb_pods_is_new():
    variables = {"gpu_toolkit_version": "1.20.0"}
    idle, busy = serving(variables=variables), serving(variables=variables, driver__holders=[holder("pod")])
    assert "install container toolkit 1.20.0" in published.departures(fleet(busy), approved(idle))[0]
    assert published.departures(fleet(idle), approved(busy)) == []


@pytest.mark.parametrize("given", [None, "", "yes", [], {"format": 2, "steps": {}, "removed_classes": []}])
def test_without_a_plan_nothing_may(given):
    assert "gpufleet_plan is not the plan" in published.departures(fleet(serving()), given)[0]
