"""What certificates say: which cluster a host trusts, which node it is, and until when.

ansible-core has cryptography, but its sanity test imports us without, so it is imported where it is used.
"""

import functools
import hashlib
import re
from datetime import datetime, timezone
from typing import Any

from ..model.errors import FleetError


def _certificates(pem: str) -> list[Any]:
    from cryptography import x509

    blocks = re.findall("-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----", pem)
    try:
        return [x509.load_pem_x509_certificate(block.encode()) for block in blocks]
    except ValueError as error:
        raise FleetError(
            f"A certificate of kubelet's is damaged: {error}", "Check /etc/kubernetes/kubelet.conf."
        ) from None


@functools.lru_cache(maxsize=16)  # every host has the same CA
def ca_hashes(pem: str) -> list[str]:
    """Hash each public key, as kubeadm does to pin a CA. A renewed CA certificate keeps its key."""
    from cryptography.hazmat.primitives import serialization

    form = (serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    return ["sha256:" + hashlib.sha256(ca.public_key().public_bytes(*form)).hexdigest() for ca in _certificates(pem)]


@functools.cache
def node_name(pem: str) -> str:
    from cryptography import x509

    for certificate in _certificates(pem)[:1]:
        for name in certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME):
            if str(name.value).startswith("system:node:"):
                return str(name.value).removeprefix("system:node:")
    return ""


def expiry(pem: str) -> datetime:
    """Return when the first certificate ends."""
    certificate = _certificates(pem)[0]
    # cryptography has deprecated the second since 42, which brought the first.
    when = getattr(certificate, "not_valid_after_utc", None) or certificate.not_valid_after
    return datetime.replace(when, tzinfo=timezone.utc)
