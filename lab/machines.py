"""The hosts' containers, kept in Podman storage that only the lab uses."""

import resource
import subprocess
import time
from pathlib import Path

from lab import access, disk, layers, layout, network
from lab.hosts import Host
from lab.system import LabError, remove_tree, run, say, write

PODMAN = (
    *("podman", "--root", str(layout.STATE / "podman"), "--runroot", str(layout.RUN / "podman")),
    *("--tmpdir", str(layout.RUN / "libpod"), "--network-config-dir", str(layout.STATE / "networks")),
    *("--storage-driver=vfs", "--runtime=runc", "--cgroup-manager=cgroupfs", "--events-backend=none"),
)
HOSTS = layout.STATE / "hosts"
STARTED = layout.RUN / "started"
CGROUPS = Path("/sys/fs/cgroup")
# containerd's and Docker's overlays can't stand on an overlay, and the kubelet wants to measure a real file system.
VOLUMES = ("containerd", "docker", "kubelet")


def running() -> set[str]:
    """Return the names of the hosts that were started and are not stopped."""
    names = run(*PODMAN, "ps", "--format={{.Names}}").split()
    return {name for name in names if (STARTED / name).exists()}


def _limits() -> list[str]:
    """Return limits that this machine can grant, as Podman's defaults may be above them."""
    # Podman lowers its own process limit to pid_max, and can't always raise it again.
    ceilings = {
        "nofile": (resource.RLIMIT_NOFILE, 1 << 20),
        "nproc": (resource.RLIMIT_NPROC, min(int(Path("/proc/sys/kernel/pid_max").read_text()), 1 << 20)),
    }
    options = []
    for name, (kind, ceiling) in ceilings.items():
        hard = resource.getrlimit(kind)[1]
        value = ceiling if hard == resource.RLIM_INFINITY else min(hard, ceiling)
        options.append(f"--ulimit={name}={value}:{value}")
    return options


def weigh(host: Host) -> None:
    """Set the host's share of the processors against the lab's other hosts, on cgroup v1 or v2."""
    own = Path(layout.NAME, host.name)
    for path, usual in ((CGROUPS / "cpu" / own / "cpu.shares", 1024), (CGROUPS / own / "cpu.weight", 100)):
        if path.exists():
            path.write_text(str(usual * host.weight))


def start(host: Host, stack: list[Path]) -> None:
    """Create a bare host from its system's layers, and wait for its SSH server."""
    folder = HOSTS / host.name
    HOSTS.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in ("root", "upper", "work", *VOLUMES):
        (folder / name).mkdir(parents=True)
    options = f"lowerdir={layers.lower(stack)},upperdir={folder}/upper,workdir={folder}/work"
    run("mount", "-t", "overlay", "-o", options, "overlay", folder / "root")
    disk.personalise(host, folder / "root")
    network.attach(host)
    run(
        *(*PODMAN, "run", "--detach", f"--name={host.name}", f"--hostname={host.hostname}", "--restart=always"),
        *("--privileged", "--systemd=false", "--cgroupns=private", "--cgroups=no-conmon", "--pids-limit=-1"),
        *(f"--cgroup-parent=/{layout.NAME}/{host.name}", f"--network=ns:{network.namespace(host.name)}"),
        *("--no-hosts", "--dns=none", "--http-proxy=false", "--log-driver=k8s-file", "--env=container=podman"),
        *_limits(),
        *(f"--volume={folder / name}:/var/lib/{name}" for name in VOLUMES),
        *("--rootfs", folder / "root", f"/{layout.STANDINS}/boot"),
    )
    weigh(host)
    if not access.answers(host.name, 60):
        log = subprocess.run([*PODMAN, "logs", "--tail=30", host.name], capture_output=True, text=True, check=False)
        raise LabError(f"{host.name} does not answer over SSH. Its console:\n{log.stdout}{log.stderr}")
    write(STARTED / host.name, "")
    cards = ", ".join(card["name"] for card in host.cards)
    say(f"{host.name} is up at {host.address}, with {f'simulated {cards}' if cards else 'no card'}")


def remove_cgroups(name: str = "") -> None:
    """Remove a host's cgroups, or the whole lab's, from every hierarchy of cgroup v1 or v2."""
    for hierarchy in (CGROUPS, *CGROUPS.iterdir()):
        top = hierarchy / layout.NAME / name
        deadline = time.monotonic() + 10
        while top.is_dir():
            run("find", top, "-depth", "-type", "d", "-delete", check=time.monotonic() > deadline)
            time.sleep(0.02)


def remove(name: str) -> None:
    """Remove a host's container and disk, in whatever state they are."""
    (STARTED / name).unlink(missing_ok=True)
    folder = HOSTS / name
    if not folder.exists():
        return
    run(*PODMAN, "rm", "--force", "--ignore", "--time=0", name)
    remove_cgroups(name)
    if (folder / "root").is_mount():
        run("umount", "--lazy", folder / "root")
    remove_tree(folder)
