"""Gathers everything that an inventory fetches from outside, each with its place upstream."""

import re
from collections.abc import Iterable
from typing import Literal, TypedDict, cast, get_args

import yaml

from ... import classes
from ...classes import workloads
from ...cluster import helm
from ...kube import manifests
from ...layers.common import systems
from ...layers.common.host import Host
from ...layers.common.target import Target
from ...layers.container_runtime import planner as runtime
from ...layers.device_plugin import node_context
from ...model import specs
from ...model.errors import FleetError
from ...model.layer import AnyLayer
from ...model.settings import SettingName, Settings
from ...model.values import digest, public_url
from ...model.work import Chart
from ..plan import labelled
from . import hosts as host_needs
from . import images

FORMAT = 1


class Entry(TypedDict, total=False):
    source: str
    upstream: str | None  # None for what the user named
    sha256: str | None  # of a file
    name: str  # of a chart
    version: str
    system: str  # that packages are for
    repositories: list["Entry"]
    names: list[str]


Kind = Literal["files", "packages", "charts", "images"]


class MirrorList(TypedDict):
    format: int
    files: list[Entry]
    packages: list[Entry]
    charts: list[Entry]
    images: list[Entry]
    gaps: list[str]


def _place(url: str, variable: str, given: Settings) -> Entry:
    """`variable` starts with the name of the one that leads there."""
    name = re.split("[ ,]", variable)[0]
    default = specs.options()[name].get("default")
    upstream = default and default + url.removeprefix(str(given[cast(SettingName, name)]))
    return {"source": public_url(url), "upstream": upstream}


class _Listing:
    def __init__(self) -> None:
        self.found: dict[Kind, dict[str, Entry]] = {kind: {} for kind in get_args(Kind)}

    def add(self, kind: Kind, entry: Entry, *identity: object) -> Entry:
        return self.found[kind].setdefault(digest(identity or entry), entry)

    def images(self, names: Iterable[str], given: Settings) -> None:
        for name in names:
            if name and digest((name,)) not in self.found["images"]:
                self.add("images", {"source": name, "upstream": images.upstream(name, given)}, name)

    def needs(self, host: Host, layer: AnyLayer) -> None:
        for need in layer.needs_files:
            place = _place(need.get("url") or need["file"], need["variable"], host.settings)
            self.add("files", {**place, "sha256": need["sha256"]})
        for work in layer.needs_packages:
            for each in work["repositories"]:
                if "renewed_key_url" in each:
                    self.add(
                        "files", {**_place(each["renewed_key_url"], each["variable"], host.settings), "sha256": None}
                    )
            known = systems.of(host.facts["system"])
            system = f"{known.family} {known.release} {host.facts['system']['machine']}"
            sources = [
                _place(u, each["variable"], host.settings) for each in work["repositories"] for u in each["uris"]
            ]
            entry = self.add("packages", {"system": system, "repositories": sources, "names": []}, system, sources)
            entry["names"] = sorted({*entry["names"], *work["install"], *work["optional"]})

    def chart(self, chart: Chart, given: Settings) -> None:
        place = _place(str(given[chart["variable"]]), chart["variable"], given)
        self.add("charts", {"name": chart["name"], "version": chart["version"], **place})


def _class_side(listing: _Listing, host: Host, target: Target) -> list[Chart]:
    """Return the class's charts."""
    if not (node_class := host.node_class):
        return []
    context = node_context.describe(node_context.in_force(host, node_class, target), target)
    plugin = node_context.plugin(node_class, context)
    extender = workloads.extender(context, node_class.extender) if node_class.extender else []
    listing.images(manifests.images_in([plugin.objects, extender]), host.settings)
    charts, more = node_class.scheduler.to_mirror(context) if node_class.scheduler else ([], [])
    listing.images(more, host.settings)
    return [*filter(None, [plugin.chart]), *charts]


def gather(hosts: list[Host], target: Target | None) -> MirrorList:
    """`gaps` says what could not be found out."""
    listing, gaps = _Listing(), []
    charts: dict[str, tuple[Chart, Settings]] = {}
    for host in hosts:
        layer = host_needs.needs(host, target)
        if host.node_class or (host.cards and not host.for_kubelet):
            listing.images([host.settings["gpu_proof_image"]], host.settings)
        if target:
            with layer.refusing():
                charts |= {digest(each): (each, host.settings) for each in _class_side(listing, host, target)}
            with layer.refusing():
                _kubernetes(listing, host, target, layer, first=host is hosts[0])
        listing.needs(host, layer)
        gaps += [labelled(host.name, text) for text in layer.refusals]
    for chart, given in charts.values():
        listing.chart(chart, given)
        try:
            text = helm.render(chart, given, target.version if target else "")
            listing.images(manifests.images_in(list(yaml.load_all(text, yaml.BaseLoader))), given)
        except FleetError as error:
            gaps.append(f"The images of the chart {chart['name']} are known only once it can be read. {error}")
    found = {kind: sorted(entries.values(), key=str) for kind, entries in listing.found.items()}
    return {
        "format": FORMAT,
        "files": found["files"],
        "packages": found["packages"],
        "charts": found["charts"],
        "images": found["images"],
        "gaps": list(dict.fromkeys(gaps)),
    }


def _kubernetes(listing: _Listing, host: Host, target: Target, layer: AnyLayer, first: bool) -> None:
    if host.control_plane:
        layer.needs_files += [tool for each in classes.ALL.values() for tool in each.tools(host.settings)]
    if first:
        running = images.of_running_cluster(target.snapshot) if target.snapshot else []
        listing.images([runtime.pause_image(target), *running], host.settings)
    if host.name == target.founder:
        listing.images(images.of_new_cluster(host.settings, target.version), host.settings)
