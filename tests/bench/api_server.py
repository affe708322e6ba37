"""Serves a generated fleet's cluster, and takes the writes of a run that changes only Nodes."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


def _patched(old, patch):
    if not (isinstance(old, dict) and isinstance(patch, dict)):
        return patch
    new = {**old, **{key: _patched(old.get(key), value) for key, value in patch.items()}}
    return {key: value for key, value in new.items() if value is not None}


def _page(items, query):
    if label := query.get("labelSelector"):
        items = [each for each in items if label in each["metadata"].get("labels", {})]
    if node := query.get("fieldSelector", "").partition("spec.nodeName=")[2]:
        items = [each for each in items if each["spec"]["nodeName"] == node]
    start = int(query.get("continue", 0))
    end = start + int(query.get("limit", len(items)))
    return {"metadata": {"continue": str(end) if end < len(items) else ""}, "items": items[start:end]}


class ApiServer:
    """`requests` has the method and URL of each so far."""

    def __init__(self, fleet):
        self.requests, self._unlisted = [], fleet.unlisted
        self.lists = {path: {each["metadata"]["name"]: each for each in items} for path, items in fleet.lists.items()}

    def answer(self, method, url, body):
        self.requests.append(f"{method} {url}")
        path, query = urlsplit(url).path, dict(parse_qsl(urlsplit(url).query))
        folder, __, name = path.rpartition("/")
        if "dryRun" in query:
            return body
        if method == "POST":
            created = _patched(body, {"metadata": {"resourceVersion": "1", "uid": "1"}})
            self.lists[path][body["metadata"]["name"]] = created
            return created
        if path in self.lists:
            return _page(list(self.lists[path].values()), query)
        if name not in self.lists.get(folder, ()):
            return self._unlisted(path) if method == "GET" else None
        if method == "DELETE":
            return self.lists[folder].pop(name)
        self.lists[folder][name] = _patched(self.lists[folder][name], body or {})
        return self.lists[folder][name]

    @contextlib.contextmanager
    def served(self):
        """Yield the environment that leads a run to this cluster."""
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_GET(self):
                sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                found = answer(self.command, self.path, json.loads(sent or "null"))
                content = json.dumps(found or {}).encode()
                self.send_response(200 if found else 404)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

            def log_message(self, *arguments):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield {"K8S_AUTH_HOST": f"http://127.0.0.1:{server.server_port}", "K8S_AUTH_API_KEY": "none"}
            finally:
                server.shutdown()
