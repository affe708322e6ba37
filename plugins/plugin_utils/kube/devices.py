"""Reads the objects of dynamic resource allocation: a node's ResourceSlices, and a pod's ResourceClaims."""

from collections.abc import Iterable

from ..model.values import Data, dig
from .manifests import Fetch

API = "resource.k8s.io/v1"
SLICES, CLAIMS = f"/apis/{API}/resourceslices", f"/apis/{API}/resourceclaims"


def slices_path(node: str) -> str:
    return f"{SLICES}?fieldSelector=spec.nodeName={node}"


def _claim_path(namespace: str, name: str) -> str:
    return f"/apis/{API}/namespaces/{namespace}/resourceclaims/{name}"


def listing_with(path: str) -> str:
    """Name the list of the whole cluster that has what a path of this module asks for; none for any other path."""
    if path.startswith(f"{SLICES}?"):
        return SLICES
    return CLAIMS if path.startswith(f"/apis/{API}/namespaces/") and path.split("/")[-2] == "resourceclaims" else ""


def by_path(listing: str, items: Iterable[Data]) -> dict[str, Data]:
    """Cut such a list into the answers to those paths."""
    if listing == CLAIMS:
        return {_claim_path(each["metadata"]["namespace"], each["metadata"]["name"]): each for each in items}
    answers: dict[str, Data] = {}
    for each in items:
        answers.setdefault(slices_path(each["spec"].get("nodeName", "")), {"items": []})["items"].append(each)
    return answers


def slices(node: str, driver: str, fetch: Fetch) -> list[Data]:
    return [each for each in dig(fetch(slices_path(node)), "items", default=[]) if each["spec"]["driver"] == driver]


def published(node: str, driver: str, fetch: Fetch) -> list[Data]:
    """Return the devices that the scheduler may hand out. It goes by a pool's newest generation alone."""
    found = [each["spec"] for each in slices(node, driver, fetch)]
    pools = sorted((each["pool"]["name"], each["pool"]["generation"]) for each in found)
    newest = dict(pools)
    current = [each for each in found if each["pool"]["generation"] == newest[each["pool"]["name"]]]
    return [device for each in current for device in each.get("devices", [])]


def attribute(device: Data, name: str) -> str:
    return str(dig(device, "attributes", name, "string", default=""))


def claims_of(pod: Data, fetch: Fetch) -> list[Data]:
    """Return those that it names, those made from its templates, and the one made for an extended resource."""
    status = pod.get("status", {})
    entries = [
        *pod["spec"].get("resourceClaims", []),
        *status.get("resourceClaimStatuses", []),
        status.get("extendedResourceClaimStatus", {}),
    ]
    names = dict.fromkeys(each["resourceClaimName"] for each in entries if each.get("resourceClaimName"))
    return [claim for name in names if (claim := fetch(_claim_path(pod["metadata"]["namespace"], name)))]


def allocated(claim: Data, driver: str) -> list[str]:
    """Name its devices. A monitor's access as an administrator keeps a device from nobody."""
    results = dig(claim, "status", "allocation", "devices", "results", default=[])
    return [each["device"] for each in results if each["driver"] == driver and not each.get("adminAccess")]


def requested(claim: Data, device_class: str) -> int:
    """Count what it asks for of a DeviceClass, by its first choices. A request for all counts as one."""
    requests = dig(claim, "spec", "devices", "requests", default=[])
    choices = [each.get("exactly") or each["firstAvailable"][0] for each in requests]
    return sum(
        each.get("count", 1)
        for each in choices
        if each["deviceClassName"] == device_class and not each.get("adminAccess")
    )
