"""Deploys the extenders, tells a scheduler of them, and records that where kubeadm finds it."""

import time

from ... import classes
from ...cluster import objects, schedulers
from ...cluster.api import Api
from ...cluster.patching import patch_node
from ...formats import merging
from ...kube import marks, snapshot
from ...kube.snapshot import KUBEADM_CONFIG
from ...model.roles import SchedulerPlan
from ...model.values import Data
from ..common.session import Session
from . import extenders, patch, planner


def deploy(api: Api, wanted: list[Data], class_names: list[str], timeout: int) -> bool:
    changed = objects.apply(api, wanted)
    deadline = time.monotonic() + timeout
    for name in class_names:
        schedulers.await_ready(api, classes.ALL[name], deadline)
    return bool(changed)


def _entries(session: Session, api: Api, plan: SchedulerPlan) -> list[Data] | None:
    """Return None if the schedulers are no concern of ours. The Services got their addresses after the plan."""
    wanted = extenders.entries(plan["classes"], session.settings, api.get)
    return wanted if wanted or session.settings["gpu_scheduler_remove"] else None


def tell(session: Session, api: Api, node: str, plan: SchedulerPlan) -> bool:
    if (wanted := _entries(session, api, plan)) is None:
        return False
    host = session.host_now()  # it may have joined since the plan was made
    result = planner.patch(host, plan["version"], wanted)
    if planner.stale(host, result):
        result = planner.patch(host, plan["version"], wanted, restart=str(time.time()))
    changing = [each for each in (result.config, result.manifest) if each.changes]
    if changing:
        session.module(
            "internal_scheduler",
            files=merging.for_module(changing, host.secrets["config_files"]["scheduler"]),
            flag=result.flag,
            health_url=result.health_url,
            extenders=wanted,
            timeout=session.settings["gpu_scheduler_timeout"],
        )
    digests = extenders.digests(wanted)
    return patch_node(api, node, lambda live: marks.extenders_patch(live, digests)) or bool(changing)


def record(session: Session, api: Api, plan: SchedulerPlan) -> bool:
    wanted = _entries(session, api, plan)
    if wanted is None or not snapshot.cluster_configuration(api.get(KUBEADM_CONFIG)):
        return False
    result = planner.patch(session.host_now(), plan["version"], wanted)
    return objects.edit_config_map(api, KUBEADM_CONFIG, "ClusterConfiguration", lambda text: patch.record(text, result))
