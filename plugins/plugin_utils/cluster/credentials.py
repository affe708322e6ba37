"""Turns a credential into arguments for kubernetes.core that leave it no room to fall back on ~/.kube/config."""

import codecs
import contextlib
import os
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from ..model.errors import FleetError
from ..model.plan import CredentialSource
from ..model.values import Data, dig, is_loopback

_MAX_BYTES = 1024 * 1024


@dataclass(frozen=True)
class Credential:
    source: str  # for messages
    arguments: Data = field(repr=False)  # may hold keys
    from_environment: bool = False


def _parse(data: bytes | str, source: str) -> Data:
    remedy = "Give a kubeconfig such as a control plane's /etc/kubernetes/admin.conf."
    try:
        config = yaml.safe_load(data)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        # The parser's own message quotes the file, which holds keys.
        mark = getattr(error, "problem_mark", None)
        raise FleetError(f"{source} is not valid YAML{f' (line {mark.line + 1})' if mark else ''}.", remedy) from None
    contexts = dig(config, "contexts")
    if not isinstance(contexts, list) or not contexts or not all(dig(context, "name") for context in contexts):
        raise FleetError(f"{source} is not a kubeconfig: it names no context.", remedy)
    return dict(config)


def read_file(path: Path, source: str) -> Data:
    try:
        with path.open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
    except OSError as error:
        raise FleetError(f"{source} can't be read on the controller: {error.strerror}.", "Correct the path.") from None
    if len(data) > _MAX_BYTES:
        raise FleetError(f"{source} is larger than 1 MiB.", "Give a kubeconfig that holds this cluster alone.")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise FleetError(f"{source} is UTF-16, which the Kubernetes client can't read.", "Save it as UTF-8.")
    return _parse(data, source)


def _from_file(name: str, variable: str, context: str | None, context_variable: str) -> Data:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises for an unknown user)
    source = f"{variable} ({name})"
    config = read_file(path, source)
    names = [str(entry["name"]) for entry in config["contexts"]]
    if context is None and len(names) == 1:
        context = names[0]
    if context not in names:
        found = f"has no context {context}" if context else "has several contexts, and its current one is never trusted"
        raise FleetError(f"{source} {found}.", f"Set {context_variable} to one of: {', '.join(names)}.")
    return {"kubeconfig": str(path), "context": context, "persist_config": False, **_proxy(config, context)}


def _proxy(config: Data, context: str | None) -> Data:
    """Kubernetes' client reads proxy-url only from version 37 on. Before, it would go round the proxy."""
    used = [dig(entry, "context", "cluster") for entry in config["contexts"] if str(entry["name"]) == context]
    clusters = config["clusters"] if isinstance(config.get("clusters"), list) else []
    url = next((str(dig(entry, "cluster", "proxy-url")) for entry in clusters if dig(entry, "name") in used), "")
    return {"proxy": url} if url.startswith(("http://", "https://")) and not os.environ.get("K8S_AUTH_PROXY") else {}


def is_given(settings: CredentialSource, environment: Mapping[str, str]) -> bool:
    return bool(
        settings["gpu_kubeconfig"] or environment.get("K8S_AUTH_KUBECONFIG") or environment.get("K8S_AUTH_HOST")
    )


def given(settings: CredentialSource, environment: Mapping[str, str]) -> Credential:
    if settings["gpu_kubeconfig"]:
        arguments = _from_file(
            settings["gpu_kubeconfig"], "gpu_kubeconfig", settings["gpu_kubeconfig_context"], "gpu_kubeconfig_context"
        )
        return Credential("gpu_kubeconfig", arguments)
    if environment.get("K8S_AUTH_KUBECONFIG"):
        context = environment.get("K8S_AUTH_CONTEXT") or None
        arguments = _from_file(environment["K8S_AUTH_KUBECONFIG"], "K8S_AUTH_KUBECONFIG", context, "K8S_AUTH_CONTEXT")
        return Credential("K8S_AUTH_KUBECONFIG", arguments, from_environment=True)
    complete = (["API_KEY"], ["CERT_FILE", "KEY_FILE"], ["USERNAME", "PASSWORD"])
    if not any(all(environment.get(f"K8S_AUTH_{name}") for name in names) for names in complete):
        raise FleetError(
            "K8S_AUTH_HOST is set, but nothing to log in with.", "Set K8S_AUTH_API_KEY too, or unset K8S_AUTH_HOST."
        )
    return Credential("K8S_AUTH_HOST", {}, from_environment=True)


def from_control_plane(name: str, address: str, admin_conf: str) -> Credential:
    source = f"admin.conf of {name}"
    config = _parse(admin_conf, source)
    for entry in config.get("clusters") or []:
        server, port = _server(entry, source)
        # kubespray writes a loopback address, and in a cloud the controller is often outside the nodes' network.
        direct = server != address and not os.environ.get("K8S_AUTH_PROXY")
        if is_loopback(server) or (direct and not _answers(server, port) and _answers(address, port)):
            # Every API server's certificate has the name `kubernetes`.
            host = f"[{address}]" if ":" in address else address
            entry["cluster"].update({"server": f"https://{host}:{port}", "tls-server-name": "kubernetes"})
    return Credential(source, {"kubeconfig": config, **_proxy(config, config.get("current-context"))})


def _server(entry: Data, source: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        url = urlsplit(str(dig(entry, "cluster", "server")))
        if url.hostname:
            return url.hostname, url.port or 443
    raise FleetError(f"{source} has a cluster whose server is no URL.", "Mend the file, or set gpu_kubeconfig.")


def _answers(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=3).close()
    except OSError:
        return False
    return True
