"""An API server in memory, beneath the real `Api`'s helpers."""

import copy
import itertools
import json

from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster.api import Api, ApiError

NODE = "/api/v1/nodes/gpu1"
DAEMON_SET = "/apis/apps/v1/namespaces/kube-system/daemonsets/gpufleet-exclusive"
_COLLECTIONS = ("pods", "nodes", "daemonsets", "deployments", "leases", "secrets", "events", "poddisruptionbudgets")
_COLLECTIONS += ("configmaps", "resourceslices", "resourceclaims")


def merge_patch(base, patch):
    if not isinstance(patch, dict):
        return copy.deepcopy(patch)
    result = {**(base or {}), **{key: merge_patch((base or {}).get(key), value) for key, value in patch.items()}}
    return {key: value for key, value in result.items() if value is not None}


def workload(name="train", gpus=0, state="running"):
    container = {"resources": {"limits": {"nvidia.com/gpu": str(gpus)} if gpus else {}}}
    status = {"state": {state: {"reason": "CrashLoopBackOff"} if state == "waiting" else {}}}
    return {
        "metadata": {"name": name, "namespace": "ml", "uid": name},
        "spec": {"nodeName": "gpu1", "containers": [container]},
        "status": {"phase": "Running", "containerStatuses": [status]},
    }


class FakeApi(Api):
    def __init__(self):
        self.objects = {"/version": {"gitVersion": "v1.33.5"}}
        self.writes = []
        self.now = 0.0
        self.failures = {}  # (method, end of the path): refusals in turn, each a status or that, its message and causes
        self.pod_statuses = []  # what becomes of each pod that is created
        self.created = []
        self.log = ""
        self.meanwhile = lambda: None  # what others do while we sleep
        self._versions = itertools.count(1)

    def sleep(self, seconds):
        self.now += seconds
        self.meanwhile()

    def store(self, path, item):
        self.objects[path] = merge_patch(item, {"metadata": {"resourceVersion": str(next(self._versions))}})
        return self.objects[path]

    def add_pod(self, pod, owner=None):
        path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"
        reference = {"kind": owner, "name": pod["metadata"]["name"], "uid": owner, "controller": True}
        owners = {"ownerReferences": [reference]} if owner else {}
        self.store(path, merge_patch(pod, {"metadata": owners}))
        return path

    def names(self, collection):
        return sorted(path.split("/")[-1] for path in self.objects if path.split("/")[-2] == collection)

    def text(self, method, path, body=None, content_type="", **query):
        for (failing, ending), statuses in self.failures.items():
            status = next(statuses, None) if failing == method and path.endswith(ending) else None
            if status is not None:
                status, *said = status if isinstance(status, tuple) else (status, "")
                raise ApiError(status, f"{method} {path} was refused: {said[0]}", causes=tuple(said[1:]))
        if method == "GET":
            return self.log if path.endswith("/log") else json.dumps(self._read(path, query))
        answer = self._write(method, path, body or {}, content_type)
        self.writes.append((method, path))
        return json.dumps(answer)

    def _existing(self, path):
        if path not in self.objects:
            raise ApiError(404, f"{path} was not found")
        return self.objects[path]

    def _read(self, path, query):
        parent, __, collection = path.rpartition("/")
        if collection not in _COLLECTIONS:
            return self._existing(path)
        items = [
            item
            for key, item in self.objects.items()
            if key.startswith(parent + "/") and key.split("/")[-2] == collection
        ]
        if collection == "events":
            items = [
                item for item in items if query["fieldSelector"].endswith("name=" + item["involvedObject"]["name"])
            ]
        elif "fieldSelector" in query:
            items = [
                item for item in items if query["fieldSelector"] == f"spec.nodeName={item['spec'].get('nodeName')}"
            ]
        if "labelSelector" in query:
            key, __, value = query["labelSelector"].partition("=")
            items = [item for item in items if key in item["metadata"].get("labels", {})]
            items = [item for item in items if value in ("", item["metadata"]["labels"][key])]
        if "continue" not in query:
            return {"items": items}
        # One item a page, so that every listing goes through paging.
        start = int(query["continue"] or 0)
        return {
            "items": items[start : start + 1],
            "metadata": {"continue": str(start + 1) if items[start + 1 :] else ""},
        }

    def _write(self, method, path, body, content_type):
        if path.endswith("/eviction"):
            return self.objects.pop(path.removesuffix("/eviction"))
        if method == "POST":
            return self._create(path, body)
        current = self.objects.get(path, {}) if "apply-patch" in content_type else self._existing(path)
        version = (body.get("preconditions") or body.get("metadata") or {}).get("resourceVersion")
        if version and version != current["metadata"]["resourceVersion"]:
            raise ApiError(409, f"{path} has been modified")
        if method == "DELETE":
            return self.objects.pop(path)
        return self.store(path, body if method == "PUT" else merge_patch(current, body))

    def _create(self, path, body):
        self.created.append(body)
        name = body["metadata"].get("name") or f"{body['metadata']['generateName']}{len(self.created)}"
        if f"{path}/{name}" in self.objects:
            raise ApiError(409, f"{name} already exists")
        status = self.pod_statuses.pop(0) if path.endswith("/pods") else None
        metadata = {"name": name, "namespace": path.split("/")[-2] if "/namespaces/" in path else None}
        return self.store(f"{path}/{name}", merge_patch(body, {"metadata": metadata, "status": status}))
