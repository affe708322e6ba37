"""What the Prometheus operator needs to scrape an exporter, and to raise an alert for a sick card."""

from ..kube import manifests
from ..kube.manifests import NAMESPACE, Fetch
from ..model import xid
from ..model.values import Data, dig

API = "monitoring.coreos.com/v1"
KINDS = {"ServiceMonitor": "serviceMonitorSelector", "PrometheusRule": "ruleSelector"}

_CARD = "The card {{ $labels.pci_bus_id }} of {{ $labels.node }}"
_BY_CARD = "node, UUID, pci_bus_id, modelName"  # and not by the pod that has it, which comes and goes


def _alert(name: str, expression: str, remedy: str, summary: str) -> Data:
    return {
        "alert": name,
        "expr": expression,
        "labels": {"severity": "critical", "remedy": remedy},
        "annotations": {"summary": summary, "description": "Run gpufleet.k8s.health for the evidence and the remedy."},
    }


def rules(service: str) -> list[Data]:
    """They need only the metrics that the exporter has by default."""
    ours = f'service="{service}"'
    # It shows only a card's last Xid, and a fatal one is often followed by a harmless one.
    of_xids = [
        _alert(
            "GpuFatalXid",
            f"max by ({_BY_CARD}, err_code) (last_over_time("
            f'DCGM_FI_DEV_XID_ERRORS{{{ours},err_code=~"{"|".join(map(str, sorted(codes)))}"}}[30m]))',
            remedy,
            _CARD + " logged Xid {{ $labels.err_code }}.",
        )
        for remedy, codes in xid.FATAL.items()
    ]
    failed, rows = (f"DCGM_FI_DEV_{name}{{{ours}}}" for name in ("ROW_REMAP_FAILURE", "UNCORRECTABLE_REMAPPED_ROWS"))
    silent = {
        "alert": "GpuExporterDown",
        "expr": f"up{{{ours}}} == 0",
        "for": "10m",
        "labels": {"severity": "warning"},
        "annotations": {"summary": "dcgm-exporter on {{ $labels.node }} does not answer, as when a card hangs."},
    }
    return [
        *of_xids,
        _alert(
            "GpuRowRemapFailed",
            f"max by ({_BY_CARD}) ({failed}) > 0",
            "replace",
            f"{_CARD} could not remap a row of memory.",
        ),
        _alert(
            "GpuUncorrectableMemoryError",
            f"max by ({_BY_CARD}) ({rows}) > max by ({_BY_CARD}) ({rows} offset 30m)",
            "reset",
            f"{_CARD} has a new bad row of memory.",
        ),
        silent,
    ]


def _sought_labels(fetch: Fetch, selector: str) -> dict[str, str]:
    """A Prometheus takes only the objects that its selectors match, by default those of its own Helm release."""
    labels: dict[str, str] = {}
    for prometheus in dig(fetch(f"/apis/{API}/prometheuses"), "items", default=[]):
        rules_in = [
            each
            for each in dig(prometheus, "spec", selector, "matchExpressions", default=[])
            if each["operator"] == "In"
        ]
        own = {each["key"]: each["values"][0] for each in rules_in} | dig(
            prometheus, "spec", selector, "matchLabels", default={}
        )
        labels = own | labels
    return labels


def objects(service: Data, fetch: Fetch) -> list[Data]:
    """Return those whose kinds the cluster knows. Each has the Service's name, by which it is removed with it."""
    name, served = service["metadata"]["name"], dig(fetch(f"/apis/{API}"), "resources", default=[])
    node = {"sourceLabels": ["__meta_kubernetes_pod_node_name"], "targetLabel": "node", "action": "replace"}
    # With honorLabels, `pod` and `namespace` are those of the job on the card, and not the exporter's.
    endpoint = {"port": "metrics", "honorLabels": True, "relabelings": [node]}
    specs: dict[str, Data] = {
        "ServiceMonitor": {"selector": {"matchLabels": service["metadata"]["labels"]}, "endpoints": [endpoint]},
        "PrometheusRule": {"groups": [{"name": name, "rules": rules(name)}]},
    }
    found = []
    for kind, selector in KINDS.items():
        if any(each["kind"] == kind for each in served):
            found.append(manifests.resource(API, kind, name, NAMESPACE, spec=specs[kind]))
            found[-1]["metadata"]["labels"] = {
                "app.kubernetes.io/name": "dcgm-exporter",
                **_sought_labels(fetch, selector),
            }
    return found
