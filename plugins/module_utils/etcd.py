"""The members of the etcd that kubeadm runs. Its JSON gateway is asked, as hosts have no etcdctl."""

import http.client
import json
import re
import ssl
from typing import List, Optional
from urllib.parse import urlsplit

from .machine import Facts, HostError, Machine

MANIFEST = "/etc/kubernetes/manifests/etcd.yaml"

_PKI = "/etc/kubernetes/pki/etcd"
_SECONDS = 10


def _call(machine: Machine, url: str, path: str, body: Optional[Facts] = None) -> Facts:
    try:
        context = ssl.create_default_context(cafile=machine.root + _PKI + "/ca.crt")
        context.load_cert_chain(*(machine.root + _PKI + "/healthcheck-client." + end for end in ("crt", "key")))
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Python 3.13's default, which older certificates fail
        connection = http.client.HTTPSConnection(urlsplit(url).netloc, timeout=_SECONDS, context=context)
        try:
            connection.request("GET" if body is None else "POST", path, None if body is None else json.dumps(body))
            answer = json.loads(connection.getresponse().read().decode())
        finally:
            connection.close()
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise HostError("etcd at {} does not answer: {}".format(url, error)) from None
    if "code" in answer:
        raise HostError("etcd refuses: {}".format(answer.get("message") or answer.get("error")))
    return dict(answer)


def _local(machine: Machine) -> str:
    """kubeadm puts the loopback address first, which is ::1 in a cluster on IPv6."""
    found = re.search(r"--listen-client-urls=(https://[^,\s\"']+)", machine.read(MANIFEST))
    return found.group(1) if found else "https://127.0.0.1:2379"


def _is_healthy(machine: Machine, urls: List[str]) -> bool:
    try:
        return bool(urls) and _call(machine, urls[0], "/health").get("health") == "true"
    except HostError:
        return False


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
