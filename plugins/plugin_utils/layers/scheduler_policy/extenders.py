"""Which extenders the schedulers must know, and their entries in the scheduler's config."""

from ... import classes
from ...classes.base import Extender
from ...kube import marks
from ...kube.manifests import NAMESPACE, Fetch
from ...model.errors import FleetError
from ...model.settings import Settings
from ...model.values import Data, dig, digest, merged
from ..common.host import Host
from ..common.target import Target


def service(extender: Extender, fetch: Fetch) -> Data | None:
    return fetch(f"/api/v1/namespaces/{NAMESPACE}/services/{extender.name}")


def needed(hosts: list[Host], target: Target) -> list[str]:
    """Name the classes with an extender that this run has hosts of, or that we have deployed for other nodes."""
    in_run = {host.settings["gpu_class"] for host in hosts}
    snapshot = target.snapshot
    labelled = set(map(marks.class_of, snapshot.nodes.values())) - set(target.removed_classes) if snapshot else set()
    return [
        name
        for name, each in classes.ALL.items()
        if each.extender
        and (name in in_run or (name in labelled and snapshot and service(each.extender, snapshot.fetch)))
    ]


def of_classes(names: list[str]) -> list[Extender]:
    return [extender for name in names if (extender := classes.ALL[name].extender)]


def resources_of(entry: Data) -> list[str]:
    return [each["name"] for each in entry["managedResources"]]


def entries(names: list[str], settings: Settings, fetch: Fetch) -> list[Data]:
    """A Service's own address works from a host's network in every mode of kube-proxy, and needs no DNS."""
    own = list(settings["gpu_scheduler_extenders"])
    ours = []
    for extender in of_classes(names):
        if extender.resource in settings["gpu_scheduler_remove"]:
            raise FleetError(
                f"gpu_scheduler_remove has {extender.resource}, but nodes of a class still need its extender.",
                "Take it out of that list until they are gone.",
            )
        address = dig(service(extender, fetch), "spec", "clusterIP", default="its-service")
        entry = {
            "urlPrefix": f"http://{f'[{address}]' if ':' in address else address}:{extender.port}{extender.path}",
            **extender.entry,
            "managedResources": [{"name": extender.resource}],
        }
        over: Data = next((each for each in own if extender.resource in resources_of(each)), {})
        own = [each for each in own if each is not over]
        ours.append(merged(entry, over))
    return [*(each for each in own if not _awaits_its_class(each)), *ours]


def _awaits_its_class(entry: Data) -> bool:
    """With no verb of its own, an entry for a class's resource is only something to merge over ours."""
    resources = {extender.resource for extender in of_classes(list(classes.ALL))}
    return not resources.isdisjoint(resources_of(entry)) and not any(key.lower().endswith("verb") for key in entry)


def digests(wanted: list[Data]) -> dict[str, str]:
    return {resource: digest(entry) for entry in wanted for resource in resources_of(entry)}
