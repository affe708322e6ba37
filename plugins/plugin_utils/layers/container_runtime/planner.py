"""Plans the container runtime: containerd, Docker or CRI-O."""

from dataclasses import asdict, replace
from typing import Any, cast

from ....module_utils import daemons
from ...formats.merging import Merge
from ...model import pins
from ...model.errors import FleetError
from ...model.facts import LoadedConfig, RuntimeName, UserFile
from ...model.layer import Disturbs
from ...model.roles import RuntimeLayer, RuntimeWishes
from ...model.values import numbers
from ...model.work import Reload
from ..common import packages, repositories, systems
from ..common.host import Host
from ..common.target import Target
from . import choice as runtime_choice
from . import containerd, crio, docker, releases, units
from .wanted import Wanted

_NO_FILE: UserFile = {"text": "", "sha256": ""}
_merged: dict[str, Merge] = {}  # for the length of a task: most hosts of a fleet have the very same file


def merge(host: Host, name: RuntimeName, wanted: Wanted) -> Merge:
    facts, found = host.facts["runtime"][name], host.secrets["config_files"][name]
    if name == "docker":
        return docker.merge(found[facts["config"]], facts["config"], wanted, facts["flags"])
    version = numbers(facts["version"])
    if name == "cri-o":
        return crio.merge({crio.DROP_IN: _NO_FILE, **found}, wanted, version)
    arguments = (found, facts["config"], wanted, (version or (1,))[0], version)
    if (key := repr(arguments)) not in _merged:
        _merged[key] = containerd.merge(*arguments)
    return _merged[key]


def files(merged: Merge) -> list[Merge]:
    """List the files to write, in order."""
    return [*filter(None, [merged.companion]), merged]


def daemon(host: Host, name: RuntimeName, wanted: Wanted, merged: Merge) -> Reload:
    """Describe, for the internal_service_file module, how the daemon takes a new config and shows that it has."""
    facts = host.facts["runtime"][name]
    validate = []
    if name == "containerd":
        validate = [facts["program"], "--config", "%s", "config", "dump"]
    elif name == "docker" and numbers(facts["version"]) >= (23,):
        validate = [facts["program"], "--validate", "--config-file", "%s"]
    # Where no kubelet needs it, containerd's CRI service may be off, and then can't be asked.
    silent = name == "containerd" and not wanted.enable_cri and not facts["loaded"]
    return {
        "name": name,
        "unit": units.NAMES[name],
        "verb": "reload" if name == "docker" else "restart",
        "validate": validate,
        "expected": {} if silent else merged.runtimes,
    }


def plan(host: Host, layer: RuntimeLayer, target: Target | None, nvidia: bool) -> None:
    """`target` is the cluster that the host is for, if the run knows of one."""
    name = layer.data["name"] = runtime_choice.choose(host, target)
    if name == "none":
        return
    facts = host.facts["runtime"][name]
    _require_usable(host, name, target)
    if not facts["version"]:
        install(host, layer, name, target)
    elif not facts["enabled"]:
        layer.add("enable", f"start {name} at boot", host.reload_disturbs)
    layer.data["unit"] = units.NAMES[name]
    units.proxy(host, layer, name, target)
    if nvidia:
        units.memlock(host, layer, name)
    if nvidia or name == "containerd":
        _configure(host, layer, name, _wanted(host, name, target, nvidia))


def fit_to_cluster(host: Host, layer: RuntimeLayer, target: Target | None) -> None:
    """Give containerd the cluster's pause image and cgroup driver, which this role can't know when it runs alone."""
    if runtime_choice.choose(host, target) == "containerd" and host.facts["runtime"]["containerd"]["version"]:
        plan(host, layer, target, nvidia=False)


def demote(host: Host, layer: RuntimeLayer, target: Target | None) -> None:
    """Take the default away from nvidia, before its program goes."""
    name = layer.data["name"] = runtime_choice.choose(host, target)
    if name != "none" and host.facts["runtime"][name]["version"]:
        wanted = Wanted(drop_default=True)
        if merge(host, name, wanted).changes or runtime_choice.default_of(host, name) == "nvidia":
            _configure(host, layer, name, wanted)


def _require_usable(host: Host, name: RuntimeName, target: Target | None) -> None:
    facts = host.facts["runtime"][name]
    if facts["version"] and facts["unit"] != "loaded":
        raise FleetError(
            f"{name} is installed, but {units.NAMES[name]} is {facts['unit']}.", "Unmask or install that unit."
        )
    if not facts["version"] and name in host.facts["runtime"]["sockets"] and host.joined:
        raise FleetError(
            f"{name} answers here, but its program is neither on the PATH nor that of {units.NAMES[name]}.",
            "Configure the nvidia runtime there yourself, and set gpu_runtime=none.",
        )
    if target and name == "containerd":
        releases.require_containerd(host, target.version)
    if (
        name == "docker"
        and host.for_kubelet
        and not host.settings["gpu_runtime_default"]
        and runtime_choice.has_dockershim(host, target)
    ):
        raise FleetError("dockershim runs every pod under Docker's default runtime.", "Unset gpu_runtime_default.")


def install(host: Host, layer: RuntimeLayer, name: RuntimeName, target: Target | None) -> None:
    system, text = systems.of(host.facts["system"]), f"install {name}"
    names, remedy = system.runtime_packages.get(name), f"Add a package source that has it, or install {name} yourself."
    if not names:
        raise FleetError(f"{name} is not installed, and is only ever adopted.", "Install it, or unset gpu_runtime.")
    if name == "docker":
        # The distribution's Docker does not go with Docker's own containerd.
        from_docker = system.is_rpm or "containerd.io" in host.facts["packages"]
        names = ("docker-ce",) if from_docker else names
    elif from_docker := releases.from_docker(host, target.version if target else releases.expected(host)):
        major = releases.dockers_major(host)
        names, text = (f"containerd.io={major}.*",), f"{text} {major} from Docker's repository"
        remedy = "Check gpu_docker_mirror" + ("." if system.is_rpm else ", or set gpu_containerd_source=distribution.")
    work = packages.work(host, layer, dict.fromkeys(names, remedy), [repositories.docker(host)] if from_docker else [])
    layer.add("install", text, host.reload_disturbs, data={"packages": work})


def _configure(host: Host, layer: RuntimeLayer, name: RuntimeName, wanted: Wanted) -> None:
    facts = host.facts["runtime"][name]
    merged = merge(host, name, wanted)
    # The plan is printed at -v, and the user's options may hold registry passwords.
    layer.data.update({"wanted": cast(RuntimeWishes, asdict(replace(wanted, options={}))), "binary": merged.binary})
    changes = [f"{each.path}: {change}" for each in files(merged) for change in each.changes]
    layer.data["changed_files"] = [each.path for each in files(merged) if each.changes]
    layer.diff += changes
    layer.notes += merged.notes
    if merged.binary.rpartition("/")[2] not in ("", "nvidia-container-runtime") or merged.binary.startswith(
        ("/opt/", "/usr/local/")
    ):
        error = FleetError(
            f"In {merged.path}, the nvidia runtime is {merged.binary}, which is missing.", "Correct that entry."
        )
        layer.needs_programs.append({"name": merged.binary, "refusal": str(error)})
    if wanted.nvidia_binary and merged.changes and name == "containerd" and host.facts["kubelet"]["kubespray"]:
        layer.notes.append(_kubespray_note(wanted))

    purpose = "make nvidia the default runtime" if wanted.nvidia_default else "add the nvidia runtime"
    if not wanted.nvidia_binary or (changes and "nvidia" not in str([each.changes for each in files(merged)])):
        purpose = f"change {len(changes)} setting(s), which --diff shows"
    text = f"merge into {merged.path}, to {purpose}"
    service = daemon(host, name, wanted, merged)
    stale = daemons.shortfall(cast(Any, facts["loaded"]), dict(service["expected"])) if service["expected"] else ""
    stale = stale if facts["active"] else "it is not running"
    disturbs, along = _disturbs(host, facts["loaded"], merged), ""
    if service["verb"] == "restart" and units.restart_disturbs(host, name) == Disturbs.PODS:
        disturbs, along = Disturbs.PODS, " and so Docker"
    if not facts["version"]:
        layer.add("configure", text)
    elif changes:
        layer.add("configure", f"{text}, and {service['verb']} {name}{along}", disturbs)
    elif stale:
        layer.add("configure", f"{service['verb']} {name}{along}, because {stale}", disturbs)


def _disturbs(host: Host, loaded: LoadedConfig | None, merged: Merge) -> Disturbs:
    """Running containers outlive a restart of containerd or CRI-O and a reload of Docker, with two exceptions."""
    loaded = loaded or {}
    running = loaded.get("systemd_cgroup", {})
    regroups = any(
        running.get(name, value) != value for name, value in merged.runtimes.get("systemd_cgroup", {}).items()
    )
    # A pod that relied on the default would lose its cards when it is next started.
    nvidias = ["nvidia", *runtime_choice.nvidia_runtimes(loaded)]
    demotes = loaded.get("default") in nvidias and merged.runtimes["default"] not in nvidias
    return Disturbs.PODS if (regroups or demotes) and host.joined else Disturbs.SERVICE


def _kubespray_note(wanted: Wanted) -> str:
    options = (
        f"{{BinaryName: {wanted.nvidia_binary}, SystemdCgroup: '{str(wanted.systemd_cgroup is not False).lower()}'}}"
    )
    default = " and containerd_default_runtime: nvidia" if wanted.nvidia_default else ""
    return (
        "kubespray set this node up, and its next run writes config.toml anew, without the nvidia runtime. Give it "
        f"containerd_additional_runtimes: [{{name: nvidia, type: io.containerd.runc.v2, engine: '', root: '', "
        f"options: {options}}}]{default}"
    )


def _wanted(host: Host, name: RuntimeName, target: Target | None, nvidia: bool) -> Wanted:
    settings = host.settings
    as_default = settings["gpu_runtime_default"] and (
        not host.node_class or host.node_class.default_runtime == "nvidia"
    )
    wanted = Wanted(
        nvidia_binary=(host.facts["toolkit"]["runtime"] or "/usr/bin/nvidia-container-runtime") if nvidia else None,
        nvidia_default=nvidia and as_default,
        drop_default=nvidia and not as_default,
        replace_default=settings["gpu_runtime_replace_default"],
    )
    if name != "containerd":
        return wanted
    cdi = bool(nvidia and host.node_class and host.node_class.needs_cdi)
    wanted = replace(wanted, options=settings["gpu_containerd_cri_options"], enable_cdi=cdi)
    return _for_kubelet(host, target, wanted) if host.for_kubelet else wanted


def pause_image(target: Target) -> str:
    tag = next(tag for release, tag in pins.read()["pause"].items() if numbers(target.version) >= numbers(release))
    return f"{target.image_repository}/pause:{tag}"


def _for_kubelet(host: Host, target: Target | None, wanted: Wanted) -> Wanted:
    runtime, kubelet = host.facts["runtime"], host.facts["kubelet"]
    # A kubelet with no kubeconfig runs static pods by itself.
    standalone = target is None and kubelet["active"] and "kubeconfig" not in kubelet["flags"]
    if not host.joined and not standalone:
        systemd = (target.cgroup_driver if target else "systemd") == "systemd"
    elif numbers(runtime["containerd"]["version"]) < (2,):
        systemd = (kubelet["flags"].get("cgroup-driver") or kubelet["config"].get("cgroupDriver")) == "systemd"
    else:
        systemd = None  # a recent kubelet takes its cgroup driver from containerd 2, whatever its own config says
    sandbox = pause_image(target) if target and (not host.joined or host.settings["gpu_image_registry"]) else None
    upstream_cni = not (host.joined and runtime["debian_cni_plugins"])
    return replace(wanted, systemd_cgroup=systemd, sandbox_image=sandbox, upstream_cni=upstream_cni, enable_cri=True)
