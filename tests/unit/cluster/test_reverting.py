"""Putting back what a class's nodes share."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes.workloads import DIGEST
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import helm, reverting
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import marks, revisions
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tests.unit.cluster.fake_api import DAEMON_SET
from tests.unit.clusters import daemon_set, node, plugin_pod
from tests.unit.hosts import settings_of

OLD = revisions.as_manifest(daemon_set(gpu_device_plugin_image="old:1"))
POLICY = "/apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicies/ours"


def revert(api, needed=True, **before):
    nothing = {key: [] for key in ("objects", "releases", "daemon_sets", "policies")}
    reverting.revert(
        api, "gpu1", {**nothing, "class": "exclusive", "whole_class": False, **before}, settings_of(), needed
    )


def add_neighbour(api, generation="1", **changes):
    api.store("/api/v1/nodes/gpu2", node("gpu2", **changes))
    api.add_pod(plugin_pod("gpu2", generation))


def is_old(api):
    return api.get(DAEMON_SET)["spec"]["template"] == OLD["spec"]["template"]


@pytest.mark.parametrize(
    ("generation", "needed", "restored"), [("0", False, True), ("1", False, False), ("1", True, True)]
)
def test_a_template_that_another_node_serves_with_goes_back_only_if_this_node_needs_that(
    api, generation, needed, restored
):
    add_neighbour(api, generation)
    revert(api, needed, objects=[OLD])
    assert is_old(api) == restored


def test_a_change_for_the_whole_class_is_not_taken_from_a_node_that_serves_with_it(api):
    add_neighbour(api)
    with pytest.raises(FleetError, match="gpu2 already serves with it"):
        revert(api, objects=[OLD], whole_class=True)
    assert not is_old(api)


@pytest.mark.parametrize(("taints", "stays"), [([], True), ([marks.UNPROVEN], False)])
def test_what_is_new_goes_unless_a_proven_node_has_it(api, taints, stays):
    add_neighbour(api, spec={"taints": taints})
    api.store(POLICY, {})
    revert(api, daemon_sets=["gpufleet-exclusive"], policies=[POLICY])
    assert (DAEMON_SET in api.objects, POLICY in api.objects) == (stays, stays)


def test_helm_goes_back_once_and_also_for_values_that_the_plugin_does_not_read(api, monkeypatch):
    calls = []

    def mark(digest):
        calls.append(digest)
        api.call("PATCH", DAEMON_SET, {"metadata": {"annotations": {DIGEST: digest}}})

    mark("new")
    monkeypatch.setattr(helm, "roll_back", lambda *arguments: mark("old"))
    release = {"daemon_set": "gpufleet-exclusive", "digest": ["old", ""], "release": "a", "namespace": "b"}
    for __ in range(2):
        revert(api, releases=[release])
    assert calls == ["new", "old"]
