"""The lab's own keys: one that signs its repositories, and a CA for its registry."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab import layout
from lab.cache import cached
from lab.system import run, write


@contextmanager
def _gpg() -> Iterator[tuple[str, ...]]:
    """Yield a gpg command line with a home of its own, and end its agent afterwards."""
    with tempfile.TemporaryDirectory() as home:
        try:
            yield ("gpg", "--homedir", home, "--batch", "--pinentry-mode=loopback", "--passphrase=")
        finally:
            run("gpgconf", "--homedir", home, "--kill", "gpg-agent", check=False)
            run("gpgconf", "--homedir", home, "--remove-socketdir", check=False)


def _certificate(stem: Path, subject: str, extensions: list[str], *options: str | Path) -> None:
    run(
        *("openssl", "req", "-config", "/dev/null", "-x509", "-days", "3650", "-subj", f"/CN={subject}"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"),
        *("-keyout", stem.with_suffix(".key"), "-out", stem.with_suffix(".crt")),
        *(word for extension in extensions for word in ("-addext", extension)),
        *options,
    )


def _build(folder: Path) -> None:
    folder.chmod(0o700)
    with _gpg() as gpg:
        user = "gpufleet lab <lab@lab.test>"
        run(*gpg, "--faked-system-time=20200101T000000", "--quick-generate-key", user, "rsa3072", "sign", "1y")
        write(folder / "expired.asc", run(*gpg, "--armor", "--export"))
        fingerprint = re.findall(r"^fpr:+(\w+)", run(*gpg, "--with-colons", "--list-keys"), re.M)[0]
        run(*gpg, "--quick-set-expire", fingerprint, "never")
        write(folder / "apt.asc", run(*gpg, "--armor", "--export"))
        write(folder / "apt.key", run(*gpg, "--armor", "--export-secret-keys"), 0o600)
    _certificate(folder / "ca", "gpufleet lab CA", ["basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign"])
    names = ",".join(f"DNS:{name}" for name in layout.PROXIED_NAMES)
    _certificate(
        folder / "registry",
        "gpufleet lab registry",
        [f"subjectAltName=IP:{layout.CONTROLLER},{names}", "basicConstraints=CA:FALSE"],
        *("-CA", folder / "ca.crt", "-CAkey", folder / "ca.key"),
    )


def keys() -> Path:
    """Return the folder with apt.asc, an expired copy of it, ca.crt, registry.crt and their private keys."""
    return cached("keys", (Path(__file__), layout.CONTROLLER, *layout.PROXIED_NAMES), _build)


def public_key() -> str:
    """Return the repositories' key, armoured."""
    return (keys() / "apt.asc").read_text()


def clearsign(text: str) -> str:
    """Sign text with the apt key."""
    with _gpg() as gpg:
        run(*gpg, "--import", keys() / "apt.key")
        return run(*gpg, "--digest-algo=SHA256", "--clearsign", stdin=text)
