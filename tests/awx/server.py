"""A stand-in for AWX's API, which keeps what the real awx.awx modules send it."""

import contextlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.scenarios.harness.hosts import ROOT

GIVEN = {
    "gpu_awx_scm_url": "https://git.example.com/gpufleet.git",
    "gpu_awx_image": "registry.example.com/gpufleet-ee:0.1.0",
    "gpu_awx_inventory": "Training",
    "gpu_awx_machine_credential": "Nodes",
    "gpu_awx_kubernetes_credential": "Cluster",
}
_EXISTING = {"organization": ["Default"], "inventory": ["Training"], "credential": ["Nodes", "Cluster"]}
_UNIFIED = ("job_template", "workflow_job_template", "project")


def _kind(endpoint):
    return endpoint.replace("ies", "y").removesuffix("s")


class Awx:
    def __init__(self):
        self.items = {}
        for kind, names in _EXISTING.items():
            for name in names:
                self._create(kind, {"name": name})

    def _create(self, kind, fields):
        number = len(self.items) + 1
        url = f"/api/v2/{kind}s/{number}/"
        known = {"id": number, "type": kind, "url": url, "related": {"survey_spec": f"{url}survey_spec/"}}
        self.items[number] = {"scm_revision": "", "summary_fields": {}, **fields, **known}
        return self.items[number]

    def all(self, kind, **wanted):
        kinds = _UNIFIED if kind == "unified_job_template" else [kind]
        found = (item for item in self.items.values() if item["type"] in kinds)
        return [item for item in found if all(str(item.get(key)) == str(value) for key, value in wanted.items())]

    def named(self, name):
        (item,) = [item for item in self.items.values() if item.get("name") == f"gpufleet: {name}"]
        return item

    def answer(self, method, path, query, body):
        endpoint, number, relation = [*path.removeprefix("/api/v2/").strip("/").split("/"), None, None][:3]
        if not number:
            return (201, self._create(_kind(endpoint), body)) if body else _page(self.all(_kind(endpoint), **query))
        item = self.items[int(number)]
        if relation == "create_approval_template":
            approval = self._create("workflow_approval_template", body)
            item["unified_job_template"], item["related"]["unified_job_template"] = approval["id"], approval["url"]
            return 201, approval
        if relation in (None, "survey_spec"):
            item.update({relation: body} if relation and body else body)
            return 200, item.get(relation, {}) if relation else item
        if method == "GET":
            return _page([self.items[each] for each in item.get(relation, [])])
        item[relation] = sorted({*item.get(relation, [])} ^ {body["id"]})
        return 204, None

    @contextlib.contextmanager
    def _served(self):
        awx = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
                code, result = awx.answer(self.command, url.path, dict(parse_qsl(url.query)), json.loads(body or "{}"))
                self.send_response(code)
                self.end_headers()
                self.wfile.write(b"" if result is None else json.dumps(result).encode())

            do_GET = do_POST = do_PATCH = respond

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield {"CONTROLLER_HOST": f"http://127.0.0.1:{server.server_port}", "CONTROLLER_OAUTH_TOKEN": "token"}
            finally:
                server.shutdown()

    def load(self, given=None):
        command = [sys.executable, "-m", "ansible", "playbook", "awx/load.yml", "-e", json.dumps(given or GIVEN)]
        with self._served() as environment:
            env = {**os.environ, **environment, "no_proxy": "127.0.0.1"}
            return subprocess.run(command, cwd=ROOT, env=env, input="", capture_output=True, text=True, check=False)


def _page(items):
    return 200, {"count": len(items), "next": None, "results": items}
