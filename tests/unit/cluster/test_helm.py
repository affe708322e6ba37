"""Running Helm."""

import json

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import helm
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tests.unit.hosts import settings_of

CHART = {"release": "r", "namespace": "n", "name": "c", "variable": "gpu_volcano_chart", "version": "1.2.3"}
CHART["values"] = {"password": "hunter2"}


def check(host, **variables):
    helm.render(CHART, settings_of(gpu_helm_program=str(host.path("/bin/helm")), **variables), "1.34.3")


@pytest.mark.parametrize(
    ("place", "ending"),
    [
        ("https://a.example/charts/", "--repo=https://a.example/charts --version=1.2.3 -- r c"),
        ("https://a.example/c.tgz", "-- r https://a.example/c.tgz"),
        ("oci://a.example/c", "--version=1.2.3 -- r oci://a.example/c"),
        ("/srv/c.tgz", "-- r /srv/c.tgz"),
    ],
)
def test_values_go_by_stdin_and_the_shells_cluster_is_not_seen(host, monkeypatch, place, ending):
    monkeypatch.setenv("HELM_KUBEAPISERVER", "elsewhere")
    host.program("helm", 'cat > given; printf %s "$HELM_KUBEAPISERVER" > leaked')
    check(host, gpu_volcano_chart=place)
    (call,) = host.calls()
    assert call.endswith(ending)
    assert "hunter2" not in call
    assert (json.loads(host.machine.read("/given")), host.machine.read("/leaked")) == (CHART["values"], "")


def test_a_missing_helm_or_chart_is_named(host):
    with pytest.raises(FleetError, match=r"needs Helm on the controller.*\n.*gpu_helm_program"):
        check(host)
    host.program("helm", "echo 'no such version' >&2; exit 1")
    with pytest.raises(FleetError, match=r"no such version\n.*gpu_volcano_chart"):
        check(host)
