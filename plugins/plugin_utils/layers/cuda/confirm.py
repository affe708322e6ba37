"""Judges a host, read again after CUDA was installed, against the plan."""

from ...model.errors import FleetError
from ...model.roles import CudaPlan
from ..common.host import Host


def cuda_works(host: Host, plan: CudaPlan) -> None:
    found = host.facts["cuda"]
    for release in plan["releases"]:
        if release not in found["releases"]:
            raise FleetError(
                f"nvcc -V in /usr/local/cuda-{release} does not name that release.", "See /var/log/cuda-installer.log."
            )
    if found["default"] != plan["default"]:
        raise FleetError(f"/usr/local/cuda does not lead to CUDA {plan['default']}.", "Remove the link, and run again.")
