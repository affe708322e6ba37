"""Waiting for an extender, and restarting Volcano."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils import classes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes import scheduling
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import schedulers
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster.api import ApiError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tests.unit.classes.test_volcano import with_volcano

GPUSHARE = classes.ALL["gpushare"]


def add_extender(api, ready, updated):
    name = GPUSHARE.extender.name
    daemon_set = {
        "metadata": {"name": name, "namespace": "kube-system"},
        "spec": {"selector": {"matchLabels": {"a": "b"}}},
        "status": {"currentNumberScheduled": 3, "numberReady": ready, "updatedNumberScheduled": updated},
    }
    api.store(f"/apis/apps/v1/namespaces/kube-system/daemonsets/{name}", daemon_set)


def test_an_extender_serves_with_a_control_plane_down(api):
    add_extender(api, ready=2, updated=3)
    assert scheduling.fault(GPUSHARE, api.get) == ""


@pytest.mark.parametrize(("ready", "updated"), [(0, 3), (2, 1)], ids=["dead", "only its old pods are ready"])
def test_an_extender_that_does_not_serve_is_named(api, ready, updated):
    add_extender(api, ready, updated)
    with pytest.raises(FleetError, match="gpushare-extender does not run"):
        schedulers.await_ready(api, GPUSHARE, 10)


def test_a_restart_of_volcano_that_failed_is_made_up_for_once(api):
    fetch = with_volcano().snapshot.fetch
    config_map, path = "/api/v1/namespaces/batch/configmaps/own", "/apis/apps/v1/namespaces/batch/deployments/vc"
    api.store(config_map, fetch(config_map))
    api.store(path, fetch("/apis/apps/v1/deployments")["items"][0])
    api.failures["PATCH", "/vc"] = iter([403])

    def switch_on():
        return schedulers.reconfigure(api, classes.ALL["volcano"].scheduler.config(api.get, "1.15.1"))

    with pytest.raises(ApiError):
        switch_on()
    assert "GPUSharingEnable" in api.objects[config_map]["data"]["v.conf"]
    assert [switch_on() for __ in range(2)] == [True, False]
    template = api.objects[path]["spec"]["template"]
    assert "gpufleet/touched" in template["metadata"]["annotations"]
    assert template["spec"]["tolerations"] == [{"key": "gpufleet/unproven", "operator": "Exists"}]
