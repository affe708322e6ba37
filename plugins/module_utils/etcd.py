"""The etcd that kubeadm runs: its members, and a snapshot. Its JSON gateway is asked, as hosts have no etcdctl."""

import base64
import contextlib
import hashlib
import http.client
import json
import os
import re
import shutil
import ssl
from typing import IO, Iterator, List, Optional
from urllib.parse import urlsplit

from .machine import Facts, HostError, Machine

MANIFEST = "/etc/kubernetes/manifests/etcd.yaml"

_PKI = "/etc/kubernetes/pki/etcd"
_SECONDS = 10


def _answers(machine: Machine, url: str, path: str, body: Optional[Facts] = None) -> Iterator[Facts]:
    """The gateway gives each message of a stream a line."""
    try:
        context = ssl.create_default_context(cafile=machine.root + _PKI + "/ca.crt")
        context.load_cert_chain(*(machine.root + _PKI + "/healthcheck-client." + end for end in ("crt", "key")))
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Python 3.13's default, which older certificates fail
        connection = http.client.HTTPSConnection(urlsplit(url).netloc, timeout=_SECONDS, context=context)
        with contextlib.closing(connection):
            connection.request("GET" if body is None else "POST", path, None if body is None else json.dumps(body))
            for answer in map(json.loads, connection.getresponse()):
                if "code" in answer or "error" in answer:
                    raise HostError("etcd refuses: {}".format(answer.get("message") or answer.get("error")))
                yield answer
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise HostError("etcd at {} does not answer: {}".format(url, error)) from None


def _call(machine: Machine, url: str, path: str, body: Optional[Facts] = None) -> Facts:
    for answer in _answers(machine, url, path, body):
        return answer
    raise HostError("etcd at {} gives an empty answer.".format(url))


def _local(machine: Machine) -> str:
    """kubeadm puts the loopback address first, which is ::1 in a cluster on IPv6."""
    found = re.search(r"--listen-client-urls=(https://[^,\s\"']+)", machine.read(MANIFEST))
    return found.group(1) if found else "https://127.0.0.1:2379"


def _is_healthy(machine: Machine, urls: List[str]) -> bool:
    try:
        return bool(urls) and _call(machine, urls[0], "/health").get("health") == "true"
    except HostError:
        return False


def can_be_asked(machine: Machine) -> bool:
    return machine.exists(_PKI + "/healthcheck-client.key")


def is_healthy_here(machine: Machine) -> bool:
    return _is_healthy(machine, [_local(machine)])


def members(machine: Machine) -> List[Facts]:
    """One that was added and has never started has no name."""
    return [
        {
            "id": each["ID"],
            "name": each.get("name", ""),
            "addresses": [urlsplit(url).hostname for url in each["peerURLs"]],
            "votes": not each.get("isLearner"),
            "healthy": _is_healthy(machine, each.get("clientURLs", [])),
        }
        for each in _call(machine, _local(machine), "/v3/cluster/member/list", {})["members"]
    ]


def state(machine: Machine) -> Facts:
    try:
        return {"members": members(machine), "error": ""}
    except HostError as error:
        return {"members": [], "error": str(error)}


def has_none_to_spare(machine: Machine) -> bool:
    """Say whether members are down, and one more would cost the quorum."""
    votes = [each["healthy"] for each in state(machine)["members"] if each["votes"]]
    return not all(votes) and sum(votes) == len(votes) // 2 + 1


def hangs_on_this_host(machine: Machine) -> bool:
    return machine.exists(MANIFEST) and is_healthy_here(machine) and has_none_to_spare(machine)


def quorum_fault(everyone: List[Facts], leaving: str) -> str:
    """Say why etcd could not do without the member of that id, if it could not."""
    rest = [each for each in everyone if each["votes"] and each["id"] != leaving]
    healthy, needed = sum(each["healthy"] for each in rest), len(rest) // 2 + 1
    if healthy >= needed:
        return ""
    down = ", ".join(each["name"] or each["addresses"][0] for each in rest if not each["healthy"])
    found = "etcd would have {} healthy member(s) of {}, and needs {}".format(healthy, len(rest), needed)
    return found + (". Not healthy: " + down if down else "")


def remove(machine: Machine, member: str) -> bool:
    """Say whether it was there."""
    everyone = members(machine)
    if all(each["id"] != member for each in everyone):
        return False
    fault = quorum_fault(everyone, member)
    if fault:
        raise HostError("The control plane stays, since without it {}.".format(fault))
    _call(machine, _local(machine), "/v3/cluster/member/remove", {"ID": member})
    return True


def _stream(machine: Machine, out: IO[bytes]) -> None:
    """The last message is the SHA-256 of those before it. etcdutl checks it again in a restore."""
    digest, last = hashlib.sha256(), b""
    for answer in _answers(machine, _local(machine), "/v3/maintenance/snapshot", {}):
        digest.update(last)
        last = base64.b64decode(answer["result"].get("blob", ""))
        out.write(last)
    if last != digest.digest():
        raise HostError("etcd's snapshot does not match its checksum.")


def save_snapshot(machine: Machine, path: str) -> None:
    """It holds every Secret, so only root can read it. A file of that name is always whole."""
    folder, partial = os.path.split(machine.root + path)[0], machine.root + os.path.dirname(path) + "/.etcd-partial"
    os.makedirs(folder, mode=0o700, exist_ok=True)
    # kubeadm copies the data folder too, and etcd stops if that fills its disk.
    needed = 3 * int(_call(machine, _local(machine), "/v3/maintenance/status", {})["dbSize"])
    if shutil.disk_usage(folder).free < needed:
        raise HostError("etcd's backups need {} MiB free in {}.".format(needed // 2**20 + 1, os.path.dirname(path)))
    try:
        with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as stream:
            _stream(machine, stream)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(partial, machine.root + path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(partial)
