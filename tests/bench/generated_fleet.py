"""A converged fleet of any size: what its hosts would report, and an API server that has its Nodes and pods."""

import contextlib
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.unit.hosts import CONVERGED_CONFIG, certificate, changed
from tests.unit.sharing import converged, sharing

CLASSES = ("exclusive", "time_slicing", "mps")
PODS_PER_NODE = 30


def _workload(node, number, resource):
    """About 4 KiB, as a Deployment's pod is with its managed fields. Eight on each node hold a card."""
    name = f"job-{node}-{number}"
    container = {
        "name": "job",
        "image": "registry.example/team/job:1",
        "env": [{"name": f"SETTING_{each}", "value": name} for each in range(15)],
        "resources": {"limits": {"cpu": "2", "memory": "8Gi", **({resource: "1"} if number < 8 else {})}},
    }
    fields = {"f:spec": {f"f:field{each}": {".": {}, "f:name": {}, "f:value": {}} for each in range(50)}}
    return {
        "metadata": {"name": name, "namespace": "ml", "uid": str(uuid.uuid4()), "managedFields": [fields]},
        "spec": {"nodeName": node, "containers": [container]},
        "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]},
    }


class Generated:
    """`observations` has each host's result of being read. No two hosts have the same runtime config."""

    def __init__(self, size):
        self.observations, self.requests = {}, []
        self._objects = {"/version": {"gitVersion": "v1.33.5"}}
        self._objects["/api/v1/namespaces/kube-system/configmaps/kube-root-ca.crt"] = {
            "data": {"ca.crt": certificate("kubernetes")}
        }
        self._snapshots = [converged(sharing(name, memory=(15360,) * 8)).snapshot for name in CLASSES]
        nodes, plugins, pods = [], [], []
        for number in range(size):
            name, kind = f"node{number:04}", number % len(CLASSES)
            host = sharing(CLASSES[kind], memory=(15360,) * 8, name=name, config=f"# {name}\n{CONVERGED_CONFIG}")
            seen = {"settings": host.settings, "facts": host.facts, "secrets": host.secrets}
            self.observations[name] = {**seen, "problems": [], "local": False, "passed_over": False, "task": "1"}
            snapshot = self._snapshots[kind]
            nodes.append(changed(snapshot.nodes["gpu1"], {"metadata__name": name, "metadata__uid": name}))
            own = [
                changed(pod, {"spec__nodeName": name, "metadata__name": f"plugin-{name}-{each}"})
                for each, pod in enumerate(snapshot.plugin_pods["gpu1"])
            ]
            resource = next(iter(nodes[-1]["status"]["allocatable"]))
            plugins += own
            pods += own + [_workload(name, each, resource) for each in range(PODS_PER_NODE - len(own))]
        lists = {
            "/api/v1/nodes": nodes,
            "/api/v1/pods": pods,
            "/apis/policy/v1/poddisruptionbudgets": [],
            "/api/v1/namespaces/kube-system/pods": plugins,
            "/apis/apps/v1/daemonsets": [each for snapshot in self._snapshots for each in snapshot.daemon_sets],
        }
        self._lists = {path: list(map(json.dumps, items)) for path, items in lists.items()}

    def answer(self, url):
        path, query = urlsplit(url).path, dict(parse_qsl(urlsplit(url).query))
        self.requests.append(url)
        if "dryRun" in query:
            return "{}"
        if path in self._lists:
            start = int(query.get("continue", 0))
            end, items = start + int(query["limit"]), self._lists[path]
            metadata = json.dumps({"continue": str(end) if end < len(items) else ""})
            return f'{{"metadata": {metadata}, "items": [{",".join(items[start:end])}]}}'
        if path == "/apis":
            return json.dumps({"kind": "APIGroupList", "groups": []})
        found = self._objects.get(path) or next(filter(None, (each.fetch(path) for each in self._snapshots)), None)
        return found and json.dumps(found)

    @contextlib.contextmanager
    def served(self):
        """Yield the environment that leads a run to this cluster."""
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                text = answer(self.path)
                self.send_response(200 if text else 404)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write((text or "{}").encode())

            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                self.do_GET()

            def log_message(self, *arguments):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield {"K8S_AUTH_HOST": f"http://127.0.0.1:{server.server_port}", "K8S_AUTH_API_KEY": "none"}
            finally:
                server.shutdown()
