"""Where our Leases are."""

from .manifests import NAMESPACE

LEASES = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases"


def of_run(run: str) -> str:
    return f"{LEASES}/gpufleet-run-{run}"
