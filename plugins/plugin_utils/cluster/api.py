"""A small client of the Kubernetes API, on top of kubernetes.core's. It runs in the action plugin's own process."""

import contextlib
import json
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import parse_qsl

from ansible.utils.display import Display

from ..model.errors import FleetError
from ..model.values import Data, dig
from . import unnamed_files
from .credentials import Credential

_TIMEOUT = (10, 60)  # seconds to connect, and to read
_PAGE = 500
_PAUSES = (0.5, 1, 2, 4)  # seconds before each further try
_LISTINGS = 3
_SILENCE = 30  # seconds after which a wait says what it is for


class ApiError(FleetError):
    """The API server refused a request. `status` is 0 if it did not answer."""

    def __init__(self, status: int, found: str, remedy: str = "", causes: tuple[str, ...] = ()) -> None:
        super().__init__(found, remedy)
        self.status, self.causes = status, causes

    @property
    def lacks_rights(self) -> bool:
        return _lacks_rights(self.status, str(self))

    @property
    def passing(self) -> bool:
        return self.status in (0, 429) or self.status >= 500


class Api:
    def __init__(self, open_client: Callable[[], Any], source: str) -> None:
        self._open_client = open_client
        self._client: Any = None
        self._source = source
        self._was_denied = False

    def text(self, method: str, path: str, body: Data | None = None, content_type: str = "", **query: Any) -> str:
        pauses = list(_PAUSES)
        while True:
            try:
                return self._request(method, path, body, content_type, query)
            except ApiError as error:
                if not (pauses and self._may_repeat(method, path, error)):
                    self._was_denied |= error.lacks_rights
                    raise
            time.sleep(pauses.pop(0))

    def _may_repeat(self, method: str, path: str, error: ApiError) -> bool:
        """A server that is busy or denies the right has done nothing, but one that failed may have made an object."""
        if error.status == 403:  # one that has just started denies even an admin, until it has read the role bindings
            return error.lacks_rights and not self._was_denied
        if path.endswith("/eviction"):  # a drain asks again by itself
            return False
        return error.status == 429 or (error.status >= 500 and method != "POST")

    def _open(self) -> Any:
        """The client begins by reading the server's list of APIs, and trusts it to be one."""
        try:
            return self._open_client()
        except (ValueError, TypeError, AttributeError, KeyError):
            raise self.no_api_server() from None

    def no_api_server(self) -> ApiError:
        return ApiError(
            0,
            f"The server that {self._source} names answers, but not as a Kubernetes API server does.",
            "Check its address and port, and any proxy or login page in front of it.",
        )

    def _request(self, method: str, path: str, body: Data | None, content_type: str, query: Data) -> str:
        from kubernetes.client.rest import ApiException
        from urllib3.exceptions import HTTPError

        try:
            self._client = self._client or self._open()
            response = self._client.request(
                method,
                path,
                body=body,
                content_type=content_type or "application/json",
                query_params=[(key, value) for key, value in query.items() if value],
                header_params={"Accept": "application/json, */*"},
                serialize=False,
                _request_timeout=_TIMEOUT,
            )
            return str(response.data.decode("utf-8", "replace"))
        except ApiException as error:
            reason, causes = _explanation(error)
            unauthorised = _lacks_rights(error.status, reason)
            remedy = f"Check that {self._source} is valid and has a cluster admin's rights." if unauthorised else ""
            raise ApiError(error.status or 0, f"{method} {path} was refused: {reason}", remedy, causes) from None
        except (HTTPError, OSError) as error:
            raise ApiError(
                0,
                f"The API server of {self._source} does not answer, so the cluster's state is unknown: {error}",
                "Bring it back, or set gpu_kubeconfig to a kubeconfig that works from the controller.",
            ) from None

    def kubeconfig(self) -> Data:
        """Describe this connection for another program. Its files last as long as the connection does."""
        from kubernetes.client.rest import should_bypass_proxies

        self.call("GET", "/version")
        config = self._client.configuration
        tokens = [entry["value"] for entry in config.auth_settings().values() if entry["value"]]
        cluster = {
            "server": config.host,
            "certificate-authority": config.ssl_ca_cert if config.verify_ssl else None,
            "insecure-skip-tls-verify": not config.verify_ssl,
            "tls-server-name": config.tls_server_name,
            "proxy-url": None if should_bypass_proxies(config.host, config.no_proxy or "") else config.proxy,
        }
        user = {
            "client-certificate": config.cert_file,
            "client-key": config.key_file,
            "token": tokens[0].rpartition(" ")[2] if tokens else None,
        }
        return {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "it", "cluster": cluster}],
            "users": [{"name": "it", "user": user}],
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
            "current-context": "it",
        }

    def call(self, method: str, path: str, body: Data | None = None, content_type: str = "", **query: Any) -> Data:
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(answer := json.loads(self.text(method, path, body, content_type, **query)), dict):
                return answer
        raise self.no_api_server()

    def _unless_missing(self, method: str, path: str, body: Data | None = None, **query: Any) -> Data | None:
        try:
            return self.call(method, path, body, **query)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def get(self, path: str) -> Data | None:
        """The path may end in a query."""
        path, __, query = path.partition("?")
        return self._unless_missing("GET", path, None, **dict(parse_qsl(query)))

    def delete(self, path: str, **options: Any) -> None:
        self._unless_missing("DELETE", path, options or None)

    def items(self, path: str, **query: Any) -> Iterator[Data]:
        """A listing that expires between pages is begun anew, and passes over what it has given."""
        given: set[tuple[str, str]] = set()
        for remaining in reversed(range(_LISTINGS)):
            try:
                for item in self._pages(path, query):
                    if (key := (item["metadata"].get("namespace", ""), item["metadata"]["name"])) not in given:
                        given.add(key)
                        item["metadata"].pop("managedFields", None)  # half of a pod's size, and of no use to us
                        yield item
                return
            except ApiError as error:
                if error.status != 410 or not remaining:
                    raise

    def _pages(self, path: str, query: Data) -> Iterator[Data]:
        token = ""
        while True:
            page = self.call("GET", path, limit=_PAGE, **{"continue": token, **query})
            yield from page["items"]
            token = page["metadata"].get("continue")
            if not token:
                return


def _lacks_rights(status: int, message: str) -> bool:
    """Admission answers with 403 too."""
    return status == 401 or (
        status == 403 and bool(re.search(r'User ".*" cannot |403 Forbidden|not currently held', message))
    )


def _explanation(error: Any) -> tuple[str, tuple[str, ...]]:
    try:
        status = json.loads(error.body)
        return str(status["message"]), tuple(
            each.get("reason") for each in dig(status, "details", "causes", default=[])
        )
    except (TypeError, ValueError, KeyError):
        return f"{error.status} {error.reason}", ()


@contextlib.contextmanager
def connect(credential: Credential) -> Iterator[Api]:
    def open_client() -> Any:
        from ansible_collections.kubernetes.core.plugins.module_utils.k8s.client import get_api_client
        from ansible_collections.kubernetes.core.plugins.module_utils.k8s.exceptions import CoreException
        from kubernetes.config import kube_config

        # It writes inline keys to temporary files and removes them at exit, which a worker of Ansible never reaches.
        kube_config.tempfile = unnamed_files
        try:
            return get_api_client(**credential.arguments).client
        except CoreException as error:
            raise FleetError(f"{credential.source} can't be used: {error}", "Correct it.") from None

    # A stray K8S_AUTH_HOST must not redirect another credential. Proxy settings only say how to get there.
    stray = [name for name in os.environ if name.startswith("K8S_AUTH_") and "PROXY" not in name]
    hidden = {} if credential.from_environment else {name: os.environ.pop(name) for name in stray}
    # For the client's cache of the server's APIs.
    with tempfile.TemporaryDirectory(prefix="gpufleet-") as scratch:
        usual, tempfile.tempdir = tempfile.tempdir, scratch
        try:
            yield Api(open_client, credential.source)
        finally:
            tempfile.tempdir = usual
            os.environ.update(hidden)


def wait(lacking: Callable[[], str], deadline: float, pause: float = 1) -> str:
    """Poll until `lacking` has nothing to say, or return what it last said. The API server may be away meanwhile."""
    begun, silence = time.monotonic(), _SILENCE
    while True:
        try:
            reason = lacking()
        except ApiError as error:
            if not error.passing:
                raise
            reason = str(error)
        if not reason or time.monotonic() > deadline:
            return reason
        if (waited := time.monotonic() - begun) >= silence:
            Display().display(f"Still waiting after {waited:.0f} s: {reason}")
            silence += min(silence, 20 * _SILENCE)
        time.sleep(pause)
