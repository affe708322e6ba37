"""Helm 3 and 4, and the paths that we make for objects, against a real API server."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import helm
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import manifests

from lab import conda, layout, programs
from lab.system import write
from tests.judges import api_server
from tests.judges.test_kube_scheduler import program
from tests.unit.hosts import settings_of

TEMPLATE = """
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}"}
data: {setting: "{{ .Values.setting }}"}
"""


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    server = program(layout.KUBERNETES, "kube-apiserver")
    with api_server.running(tmp_path_factory.mktemp("api"), server, [], ["admin"]) as connect, connect("admin") as api:
        yield api


@pytest.mark.parametrize("major", [3, 4])
def test_a_release_is_upgraded_and_rolled_back_over_our_own_patch(client, major, tmp_path):
    binary = programs.helm() if major == 3 else conda.install(["kubernetes-helm=4.2"], "judges-helm") / "bin/helm"
    write(tmp_path / "Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}")
    write(tmp_path / "templates/map.yaml", TEMPLATE)
    settings = settings_of(gpu_helm_program=str(binary), gpu_volcano_chart=str(tmp_path))
    chart = {
        "release": f"r{major}",
        "namespace": "default",
        "name": "c",
        "variable": "gpu_volcano_chart",
        "version": "1.0.0",
    }
    path = f"/api/v1/namespaces/default/configmaps/r{major}"

    def patch():
        client.call("PATCH", path, {"data": {"setting": "patched"}}, "application/merge-patch+json")

    helm.install(client, {**chart, "values": {"setting": "first"}}, settings)
    patch()
    helm.install(client, {**chart, "values": {"setting": "second"}}, settings)
    assert client.get(path)["data"] == {"setting": "second"}
    patch()
    helm.roll_back(client, chart["release"], "default", settings)
    assert client.get(path)["data"] == {"setting": "first"}


def test_the_path_of_every_kind_is_the_one_that_discovery_gives(client):
    groups = [f"/apis/{each['preferredVersion']['groupVersion']}" for each in client.get("/apis")["groups"]]
    served = [
        each for path in ("/api/v1", *groups) for each in client.get(path)["resources"] if "/" not in each["name"]
    ]
    assert "NetworkPolicy" in {each["kind"] for each in served}
    assert [each["kind"] for each in served if manifests.plural(each["kind"]) != each["name"]] == []
