"""Bringing the lab up and down."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from lab import (
    access,
    addons,
    debian,
    disk,
    downloads,
    gpu_images,
    hosts,
    images,
    layout,
    machines,
    mirror,
    network,
    programs,
    tools,
    trust,
)
from lab.system import link, remove_tree, say
from lab.systems import python36, rocky

DEFAULT_HOSTS = ["cp1", "gpu1", "gpu2", "share1", "volc1"]
STACKS = {"rocky": rocky.stack, "python36": python36.stack}


def _recreate(host: hosts.Host) -> None:
    _remove(host)
    machines.start(host, STACKS[host.system]() if host.system in STACKS else [])


def _remove(host: hosts.Host) -> None:
    machines.remove(host.name)
    network.detach(host)


def up(names: list[str], *, fresh: bool, releases: list[str]) -> None:
    """Start the hosts that are not running, or all of them anew if fresh. Serve the old Kubernetes releases too."""
    wanted = hosts.select(names or DEFAULT_HOSTS)
    say("starting the lab: its hosts are containers, and their cards are simulated")
    tools.install()
    builders = {"host": debian.host_base, "keys": trust.keys, "images": images.build}
    builders |= {"downloads": downloads.build, "cuda": downloads.build_cuda, "downloads-docker": downloads.build_docker}
    builders |= {"images-gpu": gpu_images.build, "downloads-addons": addons.build}
    for release in releases:
        builders[f"images-{release}"] = partial(images.build, release)
        builders[f"downloads-{release}"] = partial(downloads.build_kubernetes, release)
    with ThreadPoolExecutor(max_workers=16) as pool:
        builds = {name: pool.submit(builder) for name, builder in builders.items()}
        artefacts = {name: build.result() for name, build in builds.items()}
        layout.RUN.mkdir(exist_ok=True)
        link(layout.HELM, programs.helm())
        access.prepare()
        network.start()
        mirror.start(artefacts)
        kept = set() if fresh else machines.running()
        started = pool.map(_recreate, [host for host in wanted if host.name not in kept])
        # These take Debian's packages from the mirror, so they can't be built before it runs.
        if any(host.system == "rocky" for host in wanted):
            mirror.start({"rpms": rocky.repositories()})
        list(started)
    for host in wanted if set(releases) & set(layout.OLD_KUBERNETES) else []:
        disk.fit_for_dockershim(machines.HOSTS / host.name / "root")
    say(f"ready: {' '.join(host.name for host in wanted)}")


def down(names: list[str]) -> None:
    """Remove the named hosts, or with no name the whole lab."""
    with ThreadPoolExecutor() as pool:
        if names:
            list(pool.map(_remove, hosts.select(names)))
            say(f"removed {' '.join(names)}")
            return
        list(pool.map(machines.remove, [folder.name for folder in machines.HOSTS.glob("*")]))
    mirror.stop()
    network.stop()
    machines.remove_cgroups()
    for folder in (layout.STATE, layout.RUN, layout.LOCAL):
        remove_tree(folder)
    say("the lab is down")


def purge() -> None:
    """Remove the lab and its cache."""
    down([])
    remove_tree(layout.cache_dir())
    say(f"removed {layout.cache_dir()}")
