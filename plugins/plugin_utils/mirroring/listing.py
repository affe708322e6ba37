"""Gathers everything that an inventory fetches from outside, each with its place upstream."""

import re
from collections.abc import Iterable

import yaml

from .. import classes, settings
from ..classes import workloads
from ..cluster import helm, volcano
from ..errors import FleetError
from ..plan import runtime, sites, systems
from ..plan import volcano as volcano_planner
from ..plan.model import Host, Layer
from ..plan.target import Target
from ..report.plan import labelled
from ..values import Data, digest, public_url
from . import hosts as host_needs
from . import images

FORMAT = 1


def _place(url: str, variable: str, given: Data) -> Data:
    """`variable` starts with the name of the one that leads there."""
    name = re.split("[ ,]", variable)[0]
    default = settings.options()[name].get("default")
    upstream = default and default + url.removeprefix(given[name.removeprefix("gpu_")])
    return {"source": public_url(url), "upstream": upstream}


class _Listing:
    def __init__(self) -> None:
        self.found: dict[str, dict[str, Data]] = {kind: {} for kind in ("files", "packages", "charts", "images")}

    def add(self, kind: str, entry: Data, *identity: object) -> Data:
        return self.found[kind].setdefault(digest(identity or entry), entry)

    def images(self, names: Iterable[str], given: Data) -> None:
        for name in names:
            if name and digest((name,)) not in self.found["images"]:
                self.add("images", {"source": name, "upstream": images.upstream(name, given)}, name)

    def supplies(self, host: Host, layer: Layer) -> None:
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

    def chart(self, chart: Data, given: Data) -> None:
        place = _place(given[chart["variable"]], f"gpu_{chart['variable']}", given)
        self.add("charts", {"name": chart["name"], "version": chart["version"], **place})


def _class_side(listing: _Listing, host: Host, target: Target) -> list[Data]:
    """Return the class's charts."""
    if not (node_class := host.node_class):
        return []
    site = sites.describe(sites.in_force(host, node_class, target), target)
    plugin = sites.plugin(node_class, site)
    extender = workloads.extender(site, node_class.extender) if node_class.extender else []
    listing.images(images.within([plugin.objects, extender]), host.settings)
    charts = [plugin.chart] if plugin.chart else []
    if node_class.volcano_mode:
        running = volcano.find(target.snapshot.fetch) if target.snapshot else None
        if running and target.snapshot:
            deployments = target.snapshot.fetch("/apis/apps/v1/deployments") or {}
            beside = [each for each in deployments["items"] if each["metadata"]["namespace"] == running.namespace]
            listing.images((name for name in images.within(beside) if "/vc-" in name), host.settings)
        else:
            charts.append(volcano_planner.chart(host.settings, node_class.volcano_mode))
    return charts


def gather(hosts: list[Host], target: Target | None) -> Data:
    """`gaps` says what could not be found out."""
    listing, gaps = _Listing(), []
    charts: dict[str, tuple[Data, Data]] = {}
    for host in hosts:
        layer = host_needs.needs(host, target)
        if host.node_class or (host.cards and not host.for_kubelet):
            listing.images([host.settings["proof_image"]], host.settings)
        if target:
            with layer.refusing():
                charts |= {digest(each): (each, host.settings) for each in _class_side(listing, host, target)}
            with layer.refusing():
                _kubernetes(listing, host, target, layer, first=host is hosts[0])
        listing.supplies(host, layer)
        gaps += [labelled(host.name, text) for text in layer.refusals]
    for chart, given in charts.values():
        listing.chart(chart, given)
        try:
            text = helm.render(chart, given, target.version if target else "")
            listing.images(images.within(list(yaml.load_all(text, yaml.BaseLoader))), given)
        except FleetError as error:
            gaps.append(f"The images of the chart {chart['name']} are known only once it can be read. {error}")
    found = {kind: sorted(entries.values(), key=str) for kind, entries in listing.found.items()}
    return {"format": FORMAT, **found, "gaps": list(dict.fromkeys(gaps))}


def _kubernetes(listing: _Listing, host: Host, target: Target, layer: Layer, first: bool) -> None:
    if host.control_plane:
        layer.needs_files += [tool for each in classes.ALL.values() for tool in each.tools(host.settings)]
    if first:
        running = images.of_running_cluster(target.snapshot) if target.snapshot else []
        listing.images([runtime.pause_image(target), *running], host.settings)
    if host.name == target.founder:
        listing.images(images.of_new_cluster(host.settings, target.version), host.settings)
