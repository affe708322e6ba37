"""Reading the cluster."""

import base64

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import reading
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import certificates

from tests.unit.clusters import node
from tests.unit.hosts import certificate

CA = certificate("kubernetes")


@pytest.mark.parametrize("kubeadm", [True, False])
def test_snapshot(api, kubeadm):
    api.objects["/version"] = {"gitVersion": "v1.33.5-vendor+1"}
    api.store("/api/v1/nodes/gpu2", node("gpu2"))
    if kubeadm:
        entry = {
            "server": "https://[2001:db8::1]:6443",
            "certificate-authority-data": base64.b64encode(CA.encode()).decode(),
        }
        data = {"kubeconfig": yaml.safe_dump({"clusters": [{"cluster": entry}]})}
        api.store("/api/v1/namespaces/kube-public/configmaps/cluster-info", {"data": data})
    else:
        api.store("/api/v1/namespaces/kube-system/configmaps/kube-root-ca.crt", {"data": {"ca.crt": CA}})
    taken = reading.snapshot(api)
    assert (taken.version, list(taken.nodes), list(taken.plugin_pods)) == ("1.33.5", ["gpu1", "gpu2"], ["gpu1"])
    assert taken.endpoint == (("2001:db8::1", 6443) if kubeadm else None)
    assert taken.ca_hashes == certificates.ca_hashes(CA) != []
    assert api.writes == []
