"""A web server on a loopback port, which can ask for a client certificate."""

import contextlib
import http.server
import ssl
import subprocess
import threading


def certificate(folder):
    """Return a tlsConfig whose one certificate is the CA's, the server's and the client's."""
    crt, key = str(folder / "tls.crt"), str(folder / "tls.key")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=extender"
    names = ["-addext", "subjectAltName=DNS:extender"]
    subprocess.run([*request.split(), *names, "-out", crt, "-keyout", key], check=True, capture_output=True)
    return {"caFile": crt, "certFile": crt, "keyFile": key, "serverName": "extender"}


@contextlib.contextmanager
def serving(answer, tls=None):
    """Yield the server's URL. `answer(path, body)` returns a status and a text."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def respond(self):
            status, text = answer(self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(text.encode())

        do_GET = do_POST = do_PUT = do_PATCH = respond

        def log_message(self, *_):
            pass

    class Server(http.server.ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls["certFile"], tls["keyFile"])
            context.load_verify_locations(tls["caFile"])
            context.verify_mode = ssl.CERT_REQUIRED
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
