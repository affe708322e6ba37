"""Calls to the API server as the pod's service account."""

import functools
import json
import os
import ssl
import sys
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

from lab.standins.cluster.process import log

Object = dict[str, Any]
ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_kept_token: str | None = None


class ApiError(Exception):
    """A refusal in the server's words, or with code 0 a server that does not answer."""

    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


@functools.cache
def connect() -> tuple[str, ssl.SSLContext]:
    """Return the server's address and trust. Exit outside a pod, or in one that has no token."""
    if os.getenv("KUBECONFIG") and Path(os.environ["KUBECONFIG"]).exists():
        sys.exit("the lab does not simulate KUBECONFIG")
    host, port = os.getenv("KUBERNETES_SERVICE_HOST"), os.getenv("KUBERNETES_SERVICE_PORT")
    if not (host and port and (ACCOUNT / "token").exists()):
        sys.exit(f"unable to load in-cluster configuration: KUBERNETES_SERVICE_HOST and {ACCOUNT}/token are needed")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        context.load_verify_locations(ACCOUNT / "ca.crt")
    except OSError as error:
        # client-go goes on too, and then trusts no cluster's certificate.
        log(f"Expected to load root CA config from {ACCOUNT}/ca.crt, but got err: {error}")
    return f"https://{host}:{port}", context


def _token() -> str:
    return (ACCOUNT / "token").read_text().strip() if _kept_token is None else _kept_token


def keep_token() -> None:
    """Connect, and use the present token from now on, as client-go 1.11 does however often the kubelet renews it."""
    global _kept_token
    connect()
    _kept_token = _token()


def call(method: str, path: str, body: Object | None = None, *, read: bool = True) -> Object:
    """Make one request. A relative path is below /api/v1."""
    server, context = connect()
    server += "" if path.startswith("/") else "/api/v1/"
    headers = {
        "Authorization": f"Bearer {_token()}",
        "Content-Type": "application/strategic-merge-patch+json" if method == "PATCH" else "application/json",
    }
    request = urllib.request.Request(server + path, json.dumps(body).encode() if body else None, headers, method=method)
    try:
        with urllib.request.urlopen(request, timeout=10, context=context) as response:
            return json.load(response) if read else {}
    except urllib.error.HTTPError as error:
        text = error.read().decode()
        raise ApiError(json.loads(text)["message"] if text.startswith("{") else text, error.code) from None
    except OSError as error:
        raise ApiError(f"{method} {path}: {error}") from None


def items(kind: str, fields: str = "") -> list[Object]:
    """List a kind in every namespace."""
    return call("GET", f"{kind}?fieldSelector={fields}")["items"]


def wait_for_informer(kind: str, fields: str = "") -> None:
    """Block, as a cache that can't sync does, until the kind may be listed and watched."""
    while True:
        try:
            version = call("GET", f"{kind}?limit=1&fieldSelector={fields}")["metadata"]["resourceVersion"]
            call("GET", f"{kind}?watch=1&timeoutSeconds=1&resourceVersion={version}&fieldSelector={fields}", read=False)
        except ApiError as error:
            log(f"Failed to watch {kind}: {error}")
            time.sleep(2)
        else:
            return


def pod_path(pod: Object) -> str:
    """Return a pod's path."""
    return f"namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def annotate(pod: Object, annotations: dict[str, str]) -> Object:
    """Patch annotations into a pod, and return the new pod."""
    return call("PATCH", pod_path(pod), {"metadata": {"annotations": annotations}})


def update(pod: Object) -> Object:
    """Replace a pod. The server refuses a stale version with 409, and a changed spec with 422."""
    return call("PUT", pod_path(pod), pod)


def bind(pod: Object, node: str) -> None:
    """Assign a pod to a node."""
    metadata = {key: pod["metadata"][key] for key in ("name", "uid")}
    binding = {"apiVersion": "v1", "kind": "Binding", "metadata": metadata, "target": {"kind": "Node", "name": node}}
    call("POST", f"{pod_path(pod)}/binding", binding)


def pending_on(node: str) -> list[Object]:
    """Return a node's pods that have not started."""
    return items("pods", f"spec.nodeName={node},status.phase=Pending")


def patch_count(node: str, resource: str, count: int) -> None:
    """Patch a resource that no plugin serves into a node's status."""
    amount = {resource: str(count)}
    call("PATCH", f"nodes/{node}/status", {"status": {"capacity": amount, "allocatable": amount}})


def publish_count(node: str, resource: str, count: int) -> None:
    """Read a node and patch a count into it, waiting for a server that does not answer."""
    while True:
        try:
            call("GET", f"nodes/{node}")
            patch_count(node, resource, count)
        except ApiError as error:
            # On a new node, the Service's rules may be younger than this pod.
            if error.code:
                raise
            log(error)
            time.sleep(1)
        else:
            return
