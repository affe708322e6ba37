"""Installing charts while other runs do."""

from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes.volcano_scheduler import Volcano
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import charts, helm
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import leases

LEASE = f"{leases.LEASES}/gpufleet-charts"
CHARTS = [({"name": name, "release": name}, {}) for name in ("volcano", "nvidia-device-plugin")]
CHARTS[0][0]["scheduler_of"] = "volcano"


def test_helm_waits_for_another_run_and_leaves_the_volcano_that_it_installed(api, monkeypatch):
    api.store(LEASE, {"metadata": {"name": "gpufleet-charts"}, "spec": {"leaseDurationSeconds": 60}})
    api.meanwhile = lambda: api.now > 20 and api.objects.pop(LEASE)
    calls = []
    monkeypatch.setattr(Volcano, "find", lambda self, fetch: "there" if api.now > 20 else None)
    monkeypatch.setattr(helm, "install", lambda _, chart, settings: calls.append((chart["name"], LEASE in api.objects)))
    assert charts.deploy(api, CHARTS, None, 600) == ["Helm release nvidia-device-plugin"]
    assert (calls, LEASE in api.objects) == ([("nvidia-device-plugin", True)], False)
