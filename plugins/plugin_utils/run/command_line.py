"""What the operator asked of ansible-playbook itself."""

from pathlib import Path

from ansible import context

_ROOT = Path(__file__).resolve().parents[3]


def _is_ours(playbook: str) -> bool:
    path = Path(playbook).resolve()
    return playbook.startswith("gpufleet.k8s.") or path == _ROOT / "site.yml" or path.parent == _ROOT / "playbooks"


def runs_only_our_playbooks() -> bool:
    """Otherwise ours is imported into the user's own, or runs beside it."""
    playbooks = context.CLIARGS.get("args") or ()
    return bool(playbooks) and all(map(_is_ours, playbooks))


def lists_hosts() -> bool:
    return bool(context.CLIARGS.get("listhosts"))
