"""kubelet's identity and settings, and what kubeadm has left on the host."""

import base64
import os
import re

from .. import daemons, store
from ..machine import Facts, Machine
from . import kubelet_settings

ADMIN_CONF = "/etc/kubernetes/admin.conf"
KUBELET_CONF = "/etc/kubernetes/kubelet.conf"
BOOTSTRAP_CONF = "/etc/kubernetes/bootstrap-kubelet.conf"
JOINING = store.DIRECTORY + "/joining.json"  # there while a further control plane has begun to join

_RANCHER_KUBECONFIG = "/var/lib/rancher/{}/agent/kubelet.kubeconfig"


def kubelet(machine: Machine) -> Facts:
    unit = machine.unit("kubelet.service")
    has_unit, main = unit.get("LoadState") == "loaded", unit.get("MainPID", "0")
    command = _command(machine, main)
    # The unit may run a wrapper, and other distributions start kubelet by themselves.
    other = "" if os.path.basename(command.partition(" ")[0]) == "kubelet" else kubelet_settings.process(machine)
    command = _command(machine, other) if other else command
    program = kubelet_settings.program(machine, other or main) or "kubelet"  # a binary install is often on no PATH
    flags = kubelet_settings.flags(machine, command, has_unit)
    distribution = _distribution(machine, flags)
    path = flags.get("kubeconfig") or (_RANCHER_KUBECONFIG.format(distribution) if distribution else KUBELET_CONF)
    identity = machine.read(path)
    config = flags.get("config", "" if command else kubelet_settings.KUBEADM_CONFIG)
    inside_k3s = distribution == "k3s" and daemons.listens(machine.root + daemons.SOCKETS["k3s"])
    return {
        "joined": has_joined(machine, path),
        "distribution": distribution,
        "active": unit.get("ActiveState") == "active" or bool(other) or inside_k3s,
        "enabled": unit.get("UnitFileState", "").startswith("enabled") or (bool(other) and main == "0"),
        "flags": flags,
        "config": kubelet_settings.config(machine, config, flags.get("config-dir", "")),
        "server": _field(identity, "server"),
        "ca": certificates(machine, path if identity else BOOTSTRAP_CONF, "certificate-authority")
        or pem(machine.read("/etc/kubernetes/pki/ca.crt")),
        "certificate": certificates(machine, path, "client-certificate"),
        "control_plane": machine.exists("/etc/kubernetes/manifests/kube-apiserver.yaml") or machine.exists(ADMIN_CONF),
        "kubespray": machine.exists("/etc/kubernetes/kubelet.env"),
        "joining_control_plane": machine.exists(JOINING),
        "record": store.cluster_record(machine),
        "versions": {
            "kubeadm": _version(machine.run(["kubeadm", "version", "-o", "short"]).out),
            "kubelet": _version(machine.run([program, "--version"]).out),
        },
    }


def _command(machine: Machine, pid: str) -> str:
    return machine.read("/proc/{}/cmdline".format(pid)).replace("\0", " ")


def _distribution(machine: Machine, flags: Facts) -> str:
    """k3s has kubelet inside its own process. RKE2 shares its code, and so its sockets' names."""
    for name in ("rke2", "k3s"):
        path = _RANCHER_KUBECONFIG.format(name)
        if machine.exists(path) and flags.get("kubeconfig", path) == path:
            return name
    return ""


def shared_keys(machine: Machine) -> Facts:
    """Read what all control planes have in common. With an external etcd, that includes its client's certificate."""
    etcd = "etcd/ca" if machine.exists("/etc/kubernetes/pki/etcd/ca.key") else "apiserver-etcd-client"
    names = [name + end for name in ("ca", "front-proxy-ca", etcd) for end in (".crt", ".key")]
    paths = ["/etc/kubernetes/pki/" + name for name in [*names, "etcd/ca.crt", "sa.key", "sa.pub"]]
    return {path: machine.read(path) for path in paths if machine.exists(path)}


def has_joined(machine: Machine, kubeconfig: str = KUBELET_CONF) -> bool:
    """A kubelet that dies while it joins leaves a kubelet.conf that names a certificate which it never got."""
    identity = machine.read(kubeconfig)
    certificate = _field(identity, "client-certificate")
    return bool(identity) and (not certificate.startswith("/") or machine.exists(certificate))


def _version(text: str) -> str:
    match = re.search(r"v(\d+\.\d+\.\d+)", text)
    return match.group(1) if match else ""


def _field(kubeconfig: str, name: str) -> str:
    match = re.search(r"""(?<![\w-]){}"?:\s*["']?([^\s"',]+)""".format(name), kubeconfig)
    return match.group(1) if match else ""


def certificates(machine: Machine, path: str, name: str) -> str:
    """A file that a kubeconfig names is relative to it."""
    kubeconfig = machine.read(path)
    inline, file = _field(kubeconfig, name + "-data"), os.path.join(os.path.dirname(path), _field(kubeconfig, name))
    try:
        return pem(base64.b64decode(inline).decode("ascii") if inline else machine.read(file))
    except ValueError:
        return ""


def pem(text: str) -> str:
    """Keep the certificates alone: kubelet stores its private key in the same file."""
    return "".join(
        block + "\n" for block in re.findall("-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----", text)
    )
