"""What the proof's pod must find for RDMA: the adapters' devices, and no limit on locked memory."""

import re

from ..model.errors import FleetError

# Opening an issm device would announce a subnet manager, so only these are tried.
_SCRIPT = (
    'echo "rdma: memlock $(ulimit -l)"; for each in /dev/infiniband/uverbs* /dev/infiniband/rdma_cm; do '
    '[ -c "$each" ] && true <>"$each" && echo "rdma: opened ${each##*/}"; done; exec "$@"'
)


def before(command: list[str]) -> list[str]:
    """Return a command that prints what it finds, and then becomes `command`."""
    return ["sh", "-c", _SCRIPT, "sh", *command]


def judge(printed: str, verbs: list[str], subject: str) -> str:
    """`verbs` are the adapters' devices on the host. Return the evidence, or raise."""
    opened = re.findall(r"^rdma: opened (\S+)", printed, re.M)
    if missing := [name for name in (*verbs, "rdma_cm") if name not in opened]:
        raise FleetError(
            f"{subject} could not open {', '.join(missing)} in /dev/infiniband.",
            "See the log of the RDMA shared device plugin's pod there, and run again.",
        )
    limit = "".join(re.findall(r"^rdma: memlock (\S+)", printed, re.M))
    if limit != "unlimited":
        raise FleetError(
            f"{subject} may lock only {limit} KiB of memory, so NCCL could fall back to TCP.",
            "Look for another LimitMEMLOCK in the runtime's unit, and for rlimits in its config. Then run site.yml.",
        )
    return f"opened {len(verbs)} RDMA adapter{'s' * (len(verbs) > 1)}, with unlimited locked memory"
