"""The HTTP side of a kube-scheduler extender."""

import json
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ssl import SSLContext
from threading import Lock

from lab.standins.cluster.api import ApiError, Object

# A verb takes the request, with its keys in lower case as Go ignores theirs, and returns the status and the result.
Verb = Callable[[Object], tuple[int, Object]]


def serve(host: str, port: int, pages: dict[str, str], verbs: dict[str, Verb], tls: SSLContext | None = None) -> None:
    """Answer the pages' GETs and the verbs' POSTs, one verb at a time, until stopped."""
    lock = Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def _answer(self, status: int, text: str, kind: str = "text/plain") -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

        def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
            if self.path not in pages:
                super().log_request(code, size)

        def do_GET(self) -> None:
            if self.path in pages:
                self._answer(200, pages[self.path])
            else:
                self._answer(*((405, "Method Not Allowed\n") if self.path in verbs else (404, "404 page not found\n")))

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.path = self.path.partition("?")[0]
            if self.path not in verbs:
                self._answer(404, "404 page not found\n")
                return
            try:
                with lock:
                    status, result = verbs[self.path]({key.lower(): value for key, value in json.loads(body).items()})
            except (ValueError, ApiError) as error:
                status, result = 500 if self.path.endswith("/bind") else 200, {"Error": str(error)}
            if result.get("Error"):
                self.log_error("%s", result["Error"])
            self._answer(status, json.dumps(result), "application/json")

    server = ThreadingHTTPServer((host, port), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.serve_forever()
