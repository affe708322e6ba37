"""Refuses what no single host can see: hosts that disagree, and a run that leaves out nodes that it concerns."""

from collections import defaultdict

from ... import classes
from ...kube import marks, nodes
from ...model.errors import FleetError
from ...model.plan import HostPlan
from ..common.host import Host
from ..common.target import Target

_KEEP_ISOLATION = " It is on unless set, so set it to false to leave a class that is not isolated as it is."


def refusals(hosts: list[Host], plans: dict[str, HostPlan], target: Target) -> list[str]:
    return [
        *_duplicate_names(hosts),
        *_disputed_objects(plans),
        *_rival_schedulers(hosts, plans, target),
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


def _disputed_objects(plans: dict[str, HostPlan]) -> list[str]:
    first: dict[str, tuple[str, object]] = {}
    for name, host_plan in plans.items():
        layer = host_plan["device_plugin"]
        shared: dict[str, object] = {
            f"{each['kind']} {each['metadata']['name']}": each for each in layer.get("objects", [])
        }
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
    everyone = target.cluster.nodes
    return [key for key, node in everyone.items() if key not in but and marks.class_of(node) == name]


def _rival_schedulers(hosts: list[Host], plans: dict[str, HostPlan], target: Target) -> list[str]:
    """A node that is being switched counts for both classes, as a scheduler changes before it does."""
    wanted = {
        host.settings["gpu_class"]: host.node_name for host in hosts if "objects" in plans[host.name]["device_plugin"]
    }
    users = [
        (each, found[0])
        for name, each in classes.ALL.items()
        if each.scheduler and (found := [wanted[name]] if name in wanted else _nodes_of(name, target, but=set()))
    ]
    errors = (each.scheduler.conflict(users) for each, __ in users if each.scheduler and each.name in wanted)
    return list(dict.fromkeys(str(error) for error in errors if error))


def _partial_class(hosts: list[Host], plans: dict[str, HostPlan], target: Target) -> list[str]:
    """A node that is left out would get the changed plugin when its pod is next recreated, with no drain."""
    changing = {
        host.node_class.name: key
        for host in hosts
        if host.node_class and (key := plans[host.name]["device_plugin"].get("class_wide"))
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


def _classes_in_use(hosts: list[Host], plans: dict[str, HostPlan], target: Target) -> list[str]:
    """A node that is only being switched still counts, as the schedulers change before it does."""
    removed = {
        host.node_name for host in hosts if not host.node_class and "stop_plugin" in plans[host.name]["job"]["steps"]
    }
    everyone, errors = target.cluster.nodes, []
    for name in target.removed_classes:
        users = {
            *_nodes_of(name, target, but=removed),
            *(h.node_name for h in hosts if h.settings["gpu_class"] == name),
        }
        if extender := classes.ALL[name].extender:
            users |= {key for key, node in everyone.items() if nodes.allocatable(node, extender.resource)} - removed
        if users:
            found = f"gpu_remove_classes has {name}, the class of {', '.join(sorted(users))}."
            errors.append(str(FleetError(found, "Switch or remove those first.")))
    return errors
