"""Finds Volcano's scheduler in a cluster, and turns its sharing on."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from .. import marks
from ..config import volcano as volcano_config
from ..errors import FleetError
from ..values import Data, dig
from . import objects
from .api import Api

API_GROUP = "/apis/scheduling.volcano.sh"
RESTART_DUE = "gpufleet/restart-due"  # on its ConfigMap, from our edit until the scheduler has been restarted


class Scheduler(NamedTuple):
    namespace: str
    name: str
    version: str  # empty if its image does not say
    config_map: str  # its path in the API
    key: str
    release: str  # Helm's, if any
    deployment: Data


def _words(container: Data) -> str:
    return " ".join([*container.get("command", []), *container.get("args", [])])


def _is_scheduler(container: Data) -> bool:
    """Mirrors rename images, and other descendants of kube-batch have the same flag."""
    image, words = container["image"], _words(container)
    return "vc-scheduler" in image or ("--scheduler-conf" in words and "volcano" in image + words)


def find(fetch: Callable[[str], Data | None]) -> Scheduler | None:
    found = [
        (deployment, container)
        for deployment in dig(fetch("/apis/apps/v1/deployments"), "items", default=[])
        for container in deployment["spec"]["template"]["spec"]["containers"]
        if _is_scheduler(container)
    ]
    names = [f"{each['metadata']['namespace']}/{each['metadata']['name']}" for each, __ in found]
    if len(found) > 1:
        raise FleetError(f"The cluster has several Volcano schedulers: {', '.join(names)}.", "Keep one of them.")
    if not found:
        return None
    deployment, container = found[0]
    metadata, pod = deployment["metadata"], deployment["spec"]["template"]["spec"]
    path = "".join(re.findall(r"--scheduler-conf[= ](\S+)", _words(container))[-1:])
    folder, file = posixpath.split(path)
    mounted = {mount["name"] for mount in container.get("volumeMounts", []) if mount["mountPath"].rstrip("/") == folder}
    source = next((each.get("configMap") for each in pod.get("volumes", []) if each["name"] in mounted), None)
    if not path or not source:
        raise FleetError(
            f"Volcano's scheduler, {names[0]}, does not read --scheduler-conf from a ConfigMap mounted as a folder.",
            "Deploy it as its chart does, so that its sharing can be turned on.",
        )
    return Scheduler(
        metadata["namespace"],
        metadata["name"],
        "".join(re.findall(r"scheduler:v?(1\.\d+\.\d+)", container["image"])),
        f"/api/v1/namespaces/{metadata['namespace']}/configmaps/{source['name']}",
        next((item["key"] for item in source.get("items", []) if item["path"] == file), file),
        dig(metadata, "annotations", "meta.helm.sh/release-name", default=""),
        deployment,
    )


def restart_is_due(config_map: Data | None) -> bool:
    return dig(config_map, "metadata", "annotations", RESTART_DUE) is not None


def switch_on(api: Api, version: str, mode: str) -> bool:
    scheduler = find(api.get)
    if scheduler is None:
        raise FleetError("Volcano's scheduler is not in the cluster.", "Check gpu_volcano_values, and run again.")

    def edit(text: str) -> str:
        return volcano_config.merge(text, scheduler.key, version, mode).text

    objects.edit_config_map(api, scheduler.config_map, scheduler.key, edit, {RESTART_DUE: "true"})
    if not restart_is_due(api.get(scheduler.config_map)):
        return False
    # It reloads the file, but from 1.14 on it registers the kinds of device only once.
    template = marks.touch_patch()
    # The only node on which it can run may be waiting for its proof, which needs Volcano.
    tolerations = scheduler.deployment["spec"]["template"]["spec"].get("tolerations", [])
    if not any(each.get("key") == marks.UNPROVEN["key"] for each in tolerations):
        template["spec"] = {"tolerations": [*tolerations, {"key": marks.UNPROVEN["key"], "operator": "Exists"}]}
    path = f"/apis/apps/v1/namespaces/{scheduler.namespace}/deployments/{scheduler.name}"
    api.call("PATCH", path, {"spec": {"template": template}}, "application/merge-patch+json")
    done = {"metadata": {"annotations": {RESTART_DUE: None}}}
    api.call("PATCH", scheduler.config_map, done, "application/merge-patch+json")
    return True
