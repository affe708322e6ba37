"""Hosts for the planners. Each builder gives a healthy one, and keywords say what differs."""

import copy
import functools
import json
from datetime import datetime

from ansible_collections.gpufleet.k8s.plugins.module_utils import cards
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts.system import SERVICES
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common.host import Host
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_toolkit import planner as toolkit
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.nvidia_driver import state
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.settings import Settings
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.run import settings
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from typeguard import CollectionCheckStrategy, check_type

BOOT = "5f0c8a1e-7d52-4b6a-9c3e-2a41d7e90b18"
KERNEL = "6.1.0-28-amd64"
DRIVER = "550.163.01"
ADDRESS = "0000:3b:00.0"
CONFIG = "/etc/containerd/config.toml"
DAEMON_JSON = "/etc/docker/daemon.json"
K80, V100, T4, A100, H100, GH200, B200 = "102d", "1db4", "1eb8", "20b0", "2330", "2342", "2901"
SYSCTLS = ("net.ipv4.ip_forward", "net.bridge.bridge-nf-call-iptables", "net.bridge.bridge-nf-call-ip6tables")
CONVERGED_CONFIG = """version = 2
[plugins."io.containerd.grpc.v1.cri".containerd]
default_runtime_name = "nvidia"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options = {SystemdCgroup = true}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.nvidia]
runtime_type = "io.containerd.runc.v2"
options = {SystemdCgroup = true, BinaryName = "/usr/bin/nvidia-container-runtime"}
"""
ISOLATING = """accept-nvidia-visible-devices-envvar-when-unprivileged = false
accept-nvidia-visible-devices-as-volume-mounts = true
[nvidia-container-runtime.modes.cdi]
annotation-prefixes = []
"""
CGROUPFS = {
    "config": CONVERGED_CONFIG.replace("true", "false"),
    "runtime__containerd__loaded__systemd_cgroup": {"runc": False, "nvidia": False},
}


@functools.cache
def certificate(common_name, until=datetime(2040, 1, 1)):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, common_name)])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2020, 1, 1), until)
    return builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM).decode()


def changed(data, changes):
    """Copy `data` with each `a__b=value` set at ["a"]["b"]."""
    data = copy.deepcopy(data)
    for path, value in changes.items():
        *parents, last = path.split("__")
        functools.reduce(dict.__getitem__, parents, data)[last] = copy.deepcopy(value)
    return data


def typed(value, kind):
    """Hold what mypy can't see to its type: what hosts, Ansible and casts supply."""
    return check_type(value, kind, collection_check_strategy=CollectionCheckStrategy.ALL_ITEMS)


def settings_of(**variables):
    values, problems = settings.read(variables.get)
    assert problems == []
    return typed(values, Settings)


def card(device=T4, driver=""):
    return {
        "address": ADDRESS,
        "lost": False,
        "vga": False,
        "device": device,
        "driver": driver,
        "model": cards.model(device, ""),
        "architecture": cards.architecture(device),
    }


def other_card(vendor, driver, **changes):
    fixed = {"address": "0000:8a:00.0", "device": "740f", "lost": False, "functions": 0, "partition": ""}
    return {**fixed, "vendor": vendor, "driver": driver, **changes}


def gpu(memory=15360, mig=False, **changes):
    sound = {"uuid": "GPU-1", "bus_id": "01", "compute_mode": "Default", "needs_reset": False}
    sound |= {"name": "Tesla T4", "virtual": False, "has_mig": True}
    return {**sound, "memory_mib": memory, "mig": mig, **changes}


def card_health(**changes):
    flags = ("sram_worn", "unrepairable", "repair_pending", "remap_pending", "remap_failed", "retirement_pending")
    return {
        **dict.fromkeys((*flags, "inforom_corrupt"), False),
        **dict.fromkeys(("uncorrectable_errors", "remapped_rows", "retired_pages"), 0),
        **{"uuid": "GPU-1", "serial": "1320000000001", "vbios": "90.04", "recovery_action": "", "link_width": 16},
        **{"slowdowns": [], "fabric": {}, "nvlinks": None},
        **changes,
    }


def logged(code, detail="pid=1, name=python", kind="Xid", **changes):
    event = {"kind": kind, "address": ADDRESS, "code": code, "fatal": False, "count": 1, "time": 9.0, "stale": False}
    return {**event, "line": f"NVRM: {kind} (PCI:0000:3b:00): {code}, {detail}", **changes}


def cuda_init(code, name=""):
    return {"function": "cuInit", "code": code, "name": name}


def holder(place, name="python", unit=""):
    return {"pid": 4242, "name": name, "place": place, "pod": "uid-1" if place == "pod" else "", "unit": unit}


def kernel_state(module="", headers=True, compiler="", missing_modules=()):
    return {"headers": headers, "compiler": compiler, "module": module, "missing_modules": list(missing_modules)}


def dkms(*modules, error="", leftovers=()):
    """Each module is a version, which is installed for the running kernel, or a version, a kernel and a state."""
    rows = [(each, KERNEL, "installed") if isinstance(each, str) else each for each in modules]
    rows = [dict(zip(("name", "version", "kernel", "state"), ("nvidia", *row), strict=True)) for row in rows]
    return {"modules": rows, "error": error, "leftovers": list(leftovers)}


def installed(**versions):
    return {name.replace("_", "-"): {"version": version, "held": False} for name, version in versions.items()}


def service(name="", mode="enabled", active=True):
    return {"id": name, "mode": mode, "active": active}


def our_record(*versions, method="runfile", **rest):
    record = {"format": 1, "method": method, "versions": list(versions), "fabric_manager": False, **rest}
    return {state.RECORD: json.dumps(record) + "\n"}


def system(family, release, kernel=KERNEL):
    return {
        "system__family": family.split(),
        "system__release": release,
        "system__name": f"{family.split()[0]} {release}",
        "system__kernel": kernel,
        "driver__next_boot": kernel,
        "driver__kernels": {kernel: kernel_state(headers=False)},
    }


def _daemon(program, config):
    absent = {"version": "", "unit": "not-found", "active": False, "enabled": True, "loaded": None, "proxied": False}
    return {**absent, "program": program, "config": config, "takes_along": [], "memlock_unlimited": False}


def running(name, version, loaded):
    facts = {"version": version, "unit": "loaded", "active": True, "loaded": loaded}
    return {f"runtime__{name}__{key}": value for key, value in facts.items()}


def docker(version="26.1.5", default="runc", containers=0):
    loaded = {"default": default, "names": ["runc", default], "cgroup_driver": "cgroupfs", "running": containers}
    return running("docker", version, loaded)


def _bare_facts(name):
    return {
        "cards": [card()],
        "other_cards": [],
        "nvswitches": 0,
        "switch_bridges": False,
        "system": {
            "hostname": name,
            "kernel": KERNEL,
            "boot_id": BOOT,
            "machine": "x86_64",
            "name": "Debian 12",
            "family": ["debian"],
            "release": "12",
            "base": "",
            "debian_version": "",
            "memory_settings": {"init_on_alloc": "1", "memhp_default_state": "offline"},
            "selinux_enforcing": False,
            "cgroup_version": 2,
            "signed_modules_only": False,
            "sysctls": dict.fromkeys(SYSCTLS, "0"),
            "modules": {"overlay": True, "br_netfilter": False},
        },
        "network": {"addresses": [{"interface": "eth0", "address": "192.0.2.10"}], "default_interface": "eth0"},
        "swap": {"active": [], "fstab": [], "units": {"swap.target": "static"}},
        "services": {name: service(mode="", active=False) for name in SERVICES},
        "own_files": {},
        "packages": {},
        "driver": {
            "loaded": "",
            "root": "",
            "on_disk": "",
            "library": "",
            "module_type": "",
            "smi": {"gpus": [], "error": "the nvidia module is not loaded"},
            "cuda": None,
            "dkms": dkms(),
            "runfile": False,
            "staged": [],
            "prebuilt": False,
            "kernels": {KERNEL: kernel_state(headers=False)},
            "next_boot": KERNEL,
            "initramfs_tool": "update-initramfs",
            "modules": [],
            "dependent_modules": [],
            "rivals": {},
            "holders": [],
            "in_containers": False,
            "in_pods": [],
            "persistenced": "",
        },
        "health": None,
        "control_plane": None,
        "signing": {},
        "scheduler": None,
        "kubectl_plugins": [],
        "toolkit": {"version": "", "runtime": "", "ctk": "", "linked": False, "cdi": {}, "has_cdi_devices": False},
        "cuda": {"releases": [], "link": "", "default": "", "is_folder": False, "free_gib": 100},
        "runtime": {
            "containerd": _daemon("containerd", CONFIG),
            "docker": {**_daemon("dockerd", DAEMON_JSON), "flags": []},
            "cri-o": _daemon("crio", "/etc/crio/crio.conf"),
            "sockets": [],
            "debian_cni_plugins": False,
            "flannel": False,
            "pod_subnets": [],
            "cni_configured": False,
        },
        "kubelet": {
            "joined": False,
            "distribution": "",
            "active": False,
            "enabled": False,
            "flags": {},
            "config": {},
            "server": "",
            "ca": "",
            "certificate": "",
            "control_plane": False,
            "kubespray": False,
            "joining_control_plane": False,
            "record": None,
            "versions": {"kubeadm": "", "kubelet": ""},
        },
    }


def bare(name="gpu1", variables=None, config="", daemon_json="", toolkit_config="", sources=(), **facts):
    texts = {
        "containerd": (CONFIG, config),
        "docker": (DAEMON_JSON, daemon_json),
        "cri-o": ("/etc/crio/crio.conf", ""),
        "toolkit": (toolkit.CONFIG, toolkit_config),
    }
    files = {owner: {path: {"text": text, "sha256": text and "1"}} for owner, (path, text) in texts.items()}
    files["scheduler"] = {
        path: {"text": text, "sha256": "1"} for path, text in facts.pop("scheduler_files", {}).items()
    }
    secrets = {"config_files": files, "sources": list(sources), "admin_conf": ""}
    values = settings_of(**{"gpu_class": "exclusive", **(variables or {})})
    place = {key: facts.pop(key) for key in ("control_plane", "worker", "local") if key in facts}
    return Host(name, values, changed(_bare_facts(name), facts), secrets, **place)


def standalone(variables=None, **facts):
    """A bare host that is in no Kubernetes group."""
    return bare(variables={"gpu_class": "", **(variables or {})}, worker=False, **facts)


def working_driver(version=DRIVER):
    return {
        "cards": [card(driver="nvidia")],
        "driver__loaded": version,
        "driver__on_disk": version,
        "driver__library": version,
        "driver__smi": {"gpus": [gpu()], "error": ""},
        "driver__cuda": cuda_init(0),
        "health": {"cards": {ADDRESS: card_health()}, "unread": "", "events": [], "log_unread": ""},
        "driver__dkms": dkms(version),
        "driver__runfile": True,
        "driver__module_type": "proprietary",
        "driver__modules": ["nvidia_uvm", "nvidia"],
        "driver__kernels": {KERNEL: kernel_state(version)},
        "driver__persistenced": "/usr/bin/nvidia-persistenced",
    }


WORKING_TOOLKIT = {
    "packages": {package: {"version": "1.19.1-1", "held": True} for package in toolkit.PACKAGES},
    "toolkit__version": "1.19.1",
    "toolkit__runtime": "/usr/bin/nvidia-container-runtime",
    "toolkit__ctk": "/usr/bin/nvidia-ctk",
    "toolkit__linked": True,
    "services__gpufleet-dev-char": service(),
    "own_files": {toolkit.LINKS_UNIT: toolkit.LINKS_UNIT_TEXT},
}


def serving(name="gpu1", variables=None, **changes):
    healthy = {
        **working_driver(),
        "config": CONVERGED_CONFIG,
        "toolkit_config": ISOLATING,
        "system__sysctls": dict.fromkeys(SYSCTLS, "1"),
        **WORKING_TOOLKIT,
        **running("containerd", "1.7.24", {"default": "nvidia", "systemd_cgroup": {"runc": True, "nvidia": True}}),
        "runtime__sockets": ["containerd"],
        "runtime__cni_configured": True,
        "kubelet__joined": True,
        "kubelet__active": True,
        "kubelet__enabled": True,
        "kubelet__config": {"cgroupDriver": "systemd"},
        "kubelet__ca": certificate("kubernetes"),
        "kubelet__certificate": certificate(f"system:node:{name}"),
        "kubelet__versions": {"kubeadm": "1.33.5", "kubelet": "1.33.5"},
    }
    return bare(name, variables, **{**healthy, **changes})
