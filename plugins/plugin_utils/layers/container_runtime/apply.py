"""Changes the runtime's config, and puts files back after a change that failed."""

import json
from dataclasses import replace

from ...formats.merging import Merge
from ...model.facts import FileOwner, RuntimeName
from ...model.roles import RuntimeWishes
from ...model.work import Reload
from ..common.host import Host
from ..common.session import Answer, Session
from . import choice, planner
from .wanted import Wanted


def configure(session: Session, name: RuntimeName, wishes: RuntimeWishes) -> Answer:
    host = session.host_now()  # the package may have brought the file since the plan was made
    options = host.settings["gpu_containerd_cri_options"] if name == "containerd" else {}
    wanted = replace(Wanted(**wishes), options=options)
    merged = planner.merge(host, name, wanted)
    daemon = planner.daemon(host, name, wanted, merged)
    return session.change_files(planner.files(merged), host.secrets["config_files"][name], daemon)


def restore(session: Session, before: Host, host: Host, owner: FileOwner, paths: list[str]) -> None:
    """Give `host` the files that it had `before`. One that was missing is left empty, which means the same."""
    old, now = before.secrets["config_files"][owner], host.secrets["config_files"][owner]
    texts = {
        path: old.get(path, {}).get("text") or "{}\n" * (owner == "docker")
        for path in paths
        if old.get(path, {}).get("sha256", "") != now.get(path, {}).get("sha256", "")
    }
    if not texts:
        return
    if owner == "toolkit" or owner == "scheduler" or not (loaded := before.facts["runtime"][owner]["loaded"]):
        session.change_files([Merge(path, text, ["as it was"], {}) for path, text in texts.items()], now, None)
        return
    if "names" in loaded:  # Docker lists the shims that it starts with only until it is reloaded
        loaded = {**loaded, "names": [name for name in loaded["names"] if "." not in name]}
    files = [Merge(path, text, ["as it was"], loaded) for path, text in texts.items()]
    daemon: Reload | None = planner.daemon(host, owner, Wanted(enable_cri=True), files[-1])
    if owner == "docker" and choice.default_of(host, owner) != loaded["default"]:
        # A reload keeps the default runtime unless the file names another.
        text = json.dumps({**json.loads(files[0].text.strip() or "{}"), "default-runtime": loaded["default"]})
        session.change_files([Merge(files[0].path, text, [], loaded)], now, daemon)
        now, daemon = session.host_now().secrets["config_files"][owner], None
    session.change_files(files, now, daemon)
