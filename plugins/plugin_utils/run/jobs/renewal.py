"""renew_certificates.yml. It asks nothing of the API server, which does not answer once they have expired."""

from ...layers.common.draft import Draft
from ...layers.kubeadm import lifetime
from ...model.errors import FleetError
from ...model.layer import Disturbs
from ...model.values import numbers


def fill(draft: Draft) -> None:
    host, job = draft.host, draft.job
    lifetime.require_ours(host)
    found, kubelet = host.facts["control_plane"], host.facts["kubelet"]
    if found is None:
        job.notes.append("The host is not a control plane yet, so it has no certificates to renew.")
        return
    if not found["can_sign"]:
        raise FleetError(
            "The cluster's CA is external: this host does not have its key.", "Have that CA sign new ones."
        )
    if not kubelet["active"]:
        raise FleetError("kubelet is not running, so nothing would start the control plane again.", "Start it.")
    job.needs_programs.append(
        {"name": "kubectl", "refusal": str(FleetError("kubectl is not installed.", "Install it."))}
    )
    alpha = ["alpha"] * (numbers(kubelet["versions"]["kubeadm"]) < (1, 20))
    days = lifetime.days_left(host) or 0
    job.add(
        "renew_certificates",
        f"renew the certificates, which {'have expired' if days < 0 else 'are still valid'}",
        data={
            "renewal": {
                "command": ["kubeadm", *alpha, "certs", "renew", "all"],
                "timeout": host.settings["gpu_kubeadm_timeout"],
            }
        },
    )
    job.add(
        "restart_control_plane",
        "restart etcd, the API server, the scheduler and the controller manager",
        Disturbs.SERVICE,
    )
