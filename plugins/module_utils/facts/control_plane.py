"""A control plane that kubeadm has set up: its certificates, and the processes of its static pods."""

import contextlib
import os
import re
import socket
from typing import Dict, List, Optional
from urllib.parse import urlsplit

from ..machine import Facts, Machine
from . import kubelet, scheduler

PKI = "/etc/kubernetes/pki"
MANIFEST = "/etc/kubernetes/manifests/{}.yaml"
COMPONENTS = ("etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager")  # in the order of a restart
SIGNED = [
    *("{}/apiserver{}".format(PKI, name) for name in ("", "-kubelet-client", "-etcd-client")),
    *("{}/etcd/{}".format(PKI, name) for name in ("server", "peer", "healthcheck-client")),
    PKI + "/front-proxy-client",
]
KUBECONFIGS = [
    "/etc/kubernetes/{}.conf".format(name) for name in ("admin", "super-admin", "scheduler", "controller-manager")
]
_AUTHORITIES = ["{}/{}".format(PKI, name) for name in ("ca", "front-proxy-ca", "etcd/ca")]


def processes(machine: Machine) -> Dict[str, Facts]:
    """Return those of static pods, whose UID is a digest. Tenants may run the same programs in ordinary pods."""
    found = {}
    for path in machine.glob("/proc/[0-9]*/cmdline"):
        words, pid = machine.read(path).rstrip("\0").split("\0"), path.split("/")[2]
        name = os.path.basename(words[0])
        if name in COMPONENTS and re.search(
            r"kubepods.*pod[0-9a-f]{32}\b", machine.read("/proc/{}/cgroup".format(pid))
        ):
            flags = dict(word[2:].partition("=")[::2] for word in words[1:] if word.startswith("--"))
            found[name] = {"pid": int(pid), "flags": flags}
    return found


def _awaits_restart(machine: Machine) -> bool:
    """The controller manager reads its certificate once, and is the last to be restarted."""
    process, path = processes(machine).get(COMPONENTS[-1]), KUBECONFIGS[-1]
    started = scheduler.start_time(machine, str(process["pid"])) if process and machine.exists(path) else None
    return bool(started and os.path.getmtime(machine.root + path) > started)


def endpoint_addresses(machine: Machine) -> List[str]:
    """Return where the cluster's endpoint leads from this host. It may be a name that only the nodes know."""
    found = re.search(r"server: *[\"']?(https://[^\s\"']+)", machine.read(kubelet.ADMIN_CONF))
    with contextlib.suppress(OSError, ValueError):
        return (
            sorted({str(each[4][0]) for each in socket.getaddrinfo(urlsplit(found.group(1)).hostname, 0)})
            if found
            else []
        )
    return []


def read(machine: Machine) -> Optional[Facts]:
    if not machine.exists(PKI + "/apiserver.crt"):
        return None
    signed = {name + ".crt": kubelet.pem(machine.read(name + ".crt")) for name in SIGNED}
    if not machine.exists(PKI + "/etcd/server.crt"):  # the client's certificate of an external etcd is not kubeadm's
        del signed[PKI + "/apiserver-etcd-client.crt"]
    signed.update((path, kubelet.certificates(machine, path, "client-certificate")) for path in KUBECONFIGS)
    authorities = {name + ".crt": kubelet.pem(machine.read(name + ".crt")) for name in _AUTHORITIES}
    return {
        "certificates": {path: text for path, text in signed.items() if text},
        "authorities": {path: text for path, text in authorities.items() if text},
        "can_sign": machine.exists(PKI + "/ca.key"),
        "awaits_restart": _awaits_restart(machine),
    }
