"""Refuses what no single host can see: hosts that disagree, and a run that leaves out nodes that it concerns."""

from collections import defaultdict

from .. import classes, marks
from ..cluster import nodes
from ..errors import FleetError
from ..values import Data
from .model import Host
from .target import Target

_KEEP_ISOLATION = " It is on unless set, so set it to false to leave a class that is not isolated as it is."


def refusals(hosts: list[Host], plans: dict[str, Data], target: Target) -> list[str]:
    return [
        *_duplicate_names(hosts),
        *_disputed_objects(plans),
        *_two_volcano_modes(hosts, plans, target),
        *_partial_class(hosts, plans, target),
        *_classes_in_use(hosts, plans, target),
    ]


def _duplicate_names(hosts: list[Host]) -> list[str]:
    claims = defaultdict(list)
    for host in hosts:
        claims[host.node_name].append(host.name)
    return [
        str(FleetError(f"{' and '.join(names)} would all be the node {node}.", "Give each host a hostname of its own."))
        for node, names in claims.items()
        if len(names) > 1
    ]


def _disputed_objects(plans: dict[str, Data]) -> list[str]:
    first: dict[str, tuple[str, object]] = {}
    for name, host_plan in plans.items():
        layer = host_plan["device_plugin"]
        shared = {f"{each['kind']} {each['metadata']['name']}": each for each in layer.get("objects", [])}
        shared |= {f"Helm release {release}": each for release, each in layer.get("releases", {}).items()}
        shared |= {f"{each['kind']} {each['metadata']['name']}": None for each in layer.get("absent", [])}
        for title, wanted in shared.items():
            other, theirs = first.setdefault(title, (name, wanted))
            if theirs != wanted:
                error = FleetError(
                    f"{other} and {name} share the {title}, but their variables for it differ.",
                    "Give all hosts of a class the same images (such as gpu_device_plugin_image), registry, memory "
                    "unit, chart values, gpu_runtime_default and gpu_toolkit_isolation.",
                )
                return [str(error)]
    return []


def _nodes_of(name: str, target: Target, but: set[str]) -> list[str]:
    everyone = target.snapshot.nodes if target.snapshot else {}
    return [key for key, node in everyone.items() if key not in but and marks.class_of(node) == name]


def _two_volcano_modes(hosts: list[Host], plans: dict[str, Data], target: Target) -> list[str]:
    """A node that is being switched counts for both, as Volcano changes before it does."""
    wanted = {
        host.settings["class"]: host.node_name for host in hosts if "objects" in plans[host.name]["device_plugin"]
    }
    users = {
        name: found[0]
        for name, each in classes.ALL.items()
        if each.volcano_mode and (found := [wanted[name]] if name in wanted else _nodes_of(name, target, but=set()))
    }
    if len({classes.ALL[name].volcano_mode for name in users}) < 2 or wanted.keys().isdisjoint(users):
        return []
    error = FleetError(
        f"Volcano's scheduler exits if it serves both {' and '.join(f'{name} ({users[name]})' for name in users)}.",
        "Keep to one of them. To move across, first switch the old class's nodes to one without Volcano, such as "
        "exclusive; then switch them to the new class, with the old one in gpu_remove_classes.",
    )
    return [str(error)]


def _partial_class(hosts: list[Host], plans: dict[str, Data], target: Target) -> list[str]:
    """A node that is left out would get the changed plugin when its pod is next recreated, with no drain."""
    changing = {
        host.settings["class"]: key for host in hosts if (key := plans[host.name]["device_plugin"].get("class_wide"))
    }
    in_run = {host.node_name for host in hosts if plans[host.name]["steps"]}
    return [
        str(
            FleetError(
                f"{variable} changes the plugin of a whole class, but {', '.join(left_out)} is not in this run.",
                "Run with every node of the class, and none of them in maintenance."
                + _KEEP_ISOLATION * (variable == "gpu_toolkit_isolation"),
            )
        )
        for name, variable in changing.items()
        if (left_out := _nodes_of(name, target, but=in_run))
    ]


def _classes_in_use(hosts: list[Host], plans: dict[str, Data], target: Target) -> list[str]:
    """A node that is only being switched still counts, as the schedulers change before it does."""
    removed = {host.node_name for host in hosts if not host.node_class and "leave" in plans[host.name]["job"]["steps"]}
    everyone, errors = target.snapshot.nodes if target.snapshot else {}, []
    for name in target.retired:
        users = {*_nodes_of(name, target, but=removed), *(h.node_name for h in hosts if h.settings["class"] == name)}
        if extender := classes.ALL[name].extender:
            users |= {key for key, node in everyone.items() if nodes.allocatable(node, extender.resource)} - removed
        if users:
            found = f"gpu_remove_classes has {name}, the class of {', '.join(sorted(users))}."
            errors.append(str(FleetError(found, "Switch or remove those first.")))
    return errors
