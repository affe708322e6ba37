"""Finds Volcano's scheduler in a cluster."""

import posixpath
import re
from typing import NamedTuple

from ..kube.manifests import Fetch
from ..model.errors import FleetError
from ..model.values import Data, dig

API_GROUP = "/apis/scheduling.volcano.sh"


class Deployed(NamedTuple):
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


def find(fetch: Fetch) -> Deployed | None:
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
    return Deployed(
        metadata["namespace"],
        metadata["name"],
        "".join(re.findall(r"scheduler:v?(1\.\d+\.\d+)", container["image"])),
        f"/api/v1/namespaces/{metadata['namespace']}/configmaps/{source['name']}",
        next((item["key"] for item in source.get("items", []) if item["path"] == file), file),
        dig(metadata, "annotations", "meta.helm.sh/release-name", default=""),
        deployment,
    )
