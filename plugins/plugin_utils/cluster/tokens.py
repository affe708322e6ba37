"""Bootstrap tokens, made through the API so that adding a node needs no SSH to a control plane."""

import contextlib
import secrets
import string
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone

from ..model.values import digest
from .api import Api

_SECRETS = "/api/v1/namespaces/kube-system/secrets"
_LABEL = "gpufleet/joins"  # a digest of the node's name, which may be too long for a label


def generate() -> str:
    characters = "".join(secrets.choice(string.ascii_lowercase + string.digits) for __ in range(22))
    return f"{characters[:6]}.{characters[6:]}"


def revoke(api: Api, node: str) -> None:
    """Delete the tokens that killed runs made for this node."""
    for secret in list(api.items(_SECRETS, labelSelector=f"{_LABEL}={digest(node)}")):
        api.delete(f"{_SECRETS}/{secret['metadata']['name']}")


@contextlib.contextmanager
def short_lived(api: Api, node: str, seconds: int) -> Iterator[str]:
    """Yield a token that is deleted afterwards, and that expires by itself if this run is killed."""
    revoke(api, node)
    token = generate()
    identifier, secret = token.split(".")
    expiry = datetime.now(timezone.utc) + timedelta(seconds=seconds + 300)  # the margin is for clocks that differ
    api.call(
        "POST",
        _SECRETS,
        {
            "metadata": {"name": f"bootstrap-token-{identifier}", "labels": {_LABEL: digest(node)}},
            "type": "bootstrap.kubernetes.io/token",
            "stringData": {
                "description": f"gpufleet: joins {node}",
                "token-id": identifier,
                "token-secret": secret,
                "expiration": expiry.strftime("%Y-%m-%dT%H:%M:%SZ"),
                "usage-bootstrap-authentication": "true",
                "usage-bootstrap-signing": "true",
                "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
            },
        },
    )
    try:
        yield token
    finally:
        api.delete(f"{_SECRETS}/bootstrap-token-{identifier}")
