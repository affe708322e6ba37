"""A real kube-apiserver on a real etcd, both on loopback, with no other part of a cluster."""

import contextlib
import socket
import subprocess
import time

from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import api, credentials

from lab import conda
from tests.unit.module_utils.local_server import certificate


def _port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


@contextlib.contextmanager
def _process(command, log):
    with log.open("w") as stream, subprocess.Popen(command, stdout=stream, stderr=stream) as process:
        try:
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def running(folder, program, flags, users):
    """Yield a function that connects as one of `users`, each of which may do anything."""
    tls, port = certificate(folder), _port()
    clients, peers = (f"http://127.0.0.1:{_port()}" for __ in range(2))
    etcd = [
        conda.install(["etcd==3.4.16"], "judges-etcd") / "bin/etcd",
        f"--data-dir={folder}/etcd",
        "--unsafe-no-fsync",
    ]
    etcd += [f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}", f"--listen-peer-urls={peers}"]
    (folder / "tokens").write_text("".join(f"{user},{user},{user},system:masters\n" for user in users))
    server = [
        *(program, f"--etcd-servers={clients}", f"--cert-dir={folder}", f"--token-auth-file={folder}/tokens"),
        *("--bind-address=127.0.0.1", f"--secure-port={port}", "--advertise-address=192.0.2.1", "--allow-privileged"),
        *(f"--service-account-key-file={tls['certFile']}", f"--service-account-signing-key-file={tls['keyFile']}"),
        *("--service-account-issuer=judge", "--service-cluster-ip-range=10.96.0.0/24", *flags),
    ]

    def connect(user):
        where = {"host": f"https://127.0.0.1:{port}", "api_key": user, "ca_cert": f"{folder}/apiserver.crt"}
        return api.connect(credentials.Credential("the judge", where))

    with _process(etcd, folder / "etcd.log"), _process(server, folder / "server.log"):
        deadline = time.monotonic() + 60
        while True:
            with contextlib.suppress(Exception), connect(users[0]) as client:
                client.text("GET", "/readyz")
                break
            assert time.monotonic() < deadline, (folder / "server.log").read_text()[-3000:]
            time.sleep(0.5)
        yield connect
