"""Whole cards by ResourceClaims, through NVIDIA's driver for dynamic resource allocation."""

import posixpath
from collections import defaultdict

from ..kube import devices, manifests, nodes
from ..kube.manifests import NAMESPACE, Fetch
from ..model.errors import FleetError
from ..model.values import Data, dig, digest, merged, numbers
from ..model.work import Chart
from . import workloads
from .base import Claimed, Leftovers, NodeClass, NodeContext, Plugin, Serving

_DRIVER = "gpu.nvidia.com"  # and the name of its DeviceClass for whole cards
_CHART = "dra-driver-nvidia-gpu"
_RELEASE = workloads.name_of("dra")
_PLUGIN = f"{_RELEASE}-kubelet-plugin"
_FIRST_KUBERNETES, _FIRST_DRIVER, _FIRST_CHART = "1.34.2", "565", "0.4.0"
_FIRST_WITH_CDI = {"containerd": "1.7.16", "cri-o": "1.30"}  # 0.7.0, which a card with /dev/dri nodes takes
# No value of the chart renames these, and Helm lets only one release own each.
_UNIQUE = (
    f"/apis/{devices.API}/deviceclasses/{_DRIVER}",
    "/apis/rbac.authorization.k8s.io/v1/clusterroles/compute-domain-daemon-role",
)
# The webhook's and the controller's pods would get the label by which we find the plugin.
_OUR_VALUES = (
    *("nameOverride", "fullnameOverride", "namespaceOverride", "selectorLabelsOverride", "nvidiaDriverRoot"),
    *("resources", "resourceApiVersion", "gpuResourcesEnabledOverride", "webhook"),
    *(f"kubeletPlugin.{key}" for key in ("nodeSelector", "affinity", "tolerations", "updateStrategy")),
    *(f"kubeletPlugin.kubelet{key}DirectoryPath" for key in ("Registrar", "Plugins")),
)
_PROOFS_TEMPLATE = manifests.resource(
    devices.API,
    "ResourceClaimTemplate",
    "gpufleet-proof",
    NAMESPACE,
    spec={"spec": {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": _DRIVER}}]}}},
)


def _cards(node: Data, fetch: Fetch) -> list[str]:
    """A card's name has its minor number, which need not follow its address."""
    found = devices.published(node["metadata"]["name"], _DRIVER, fetch)
    whole = [each for each in found if devices.attribute(each, "type") == "gpu"]
    whole.sort(key=lambda each: (devices.attribute(each, "resource.kubernetes.io/pciBusID"), each["name"]))
    return [each["name"] for each in whole]


def _amount(claim: Data) -> int:
    if dig(claim, "status", "allocation"):
        return len(devices.allocated(claim, _DRIVER))
    return devices.requested(claim, _DRIVER)


class _ByClaims(Serving):
    def offered(self, node: Data, fetch: Fetch) -> dict[str, int]:
        return {_DRIVER: len(cards)} if (cards := _cards(node, fetch)) else {}

    def held(self, pod: Data, fetch: Fetch) -> dict[str, int]:
        return {_DRIVER: count} if (count := sum(map(_amount, devices.claims_of(pod, fetch)))) else {}

    def by_card(self, node: Data, pods: list[Data], fetch: Fetch) -> list[Claimed]:
        cards, holders = _cards(node, fetch), defaultdict[str, dict[str, str]](dict)
        for pod in pods if cards else ():
            for claim in devices.claims_of(pod, fetch):
                for card in devices.allocated(claim, _DRIVER):
                    holders[card][nodes.title(pod)] = claim["metadata"]["name"]
        return [Claimed(_DRIVER, holders[card]) for card in cards]

    def published(self, node: str, fetch: Fetch) -> list[str]:
        return [f"{devices.SLICES}/{each['metadata']['name']}" for each in devices.slices(node, _DRIVER, fetch)]

    def asking(self, request: dict[str, int]) -> tuple[Data, Data]:
        claim = {"name": "gpu", "resourceClaimTemplateName": _PROOFS_TEMPLATE["metadata"]["name"]}
        return {"resources": {"claims": [{"name": claim["name"]}]}}, {"resourceClaims": [claim]}


def _deployed_version(context: NodeContext) -> str | None:
    """The chart's label has the name that we give the release."""
    label = dig(context.deployed(_PLUGIN), "metadata", "labels", "helm.sh/chart")
    return str(label).removeprefix(f"{_RELEASE}-").replace("_", "+") if label else None


def _lacks_cdi(context: NodeContext) -> FleetError | None:
    name, version = context.runtime, context.runtime_version
    if name == "docker":
        return FleetError("The dra class hands out cards by CDI, which kubelet can't ask of Docker.", "Use containerd.")
    if version and numbers(version) < numbers(_FIRST_WITH_CDI[name]):
        return FleetError(
            f"For CDI, the dra class needs {name} {_FIRST_WITH_CDI[name]} or later, not {version}.",
            f"Upgrade {name}." + " On a bare host, set gpu_containerd_source=docker." * (name == "containerd"),
        )
    return None


def _another_driver(context: NodeContext) -> FleetError | None:
    for found in filter(None, map(context.fetch, _UNIQUE)):
        if (release := dig(found, "metadata", "annotations", "meta.helm.sh/release-name")) != _RELEASE:
            whose = f"from the Helm release {release}" if release else "which is not ours"
            return FleetError(
                f"The cluster already has the {found['kind']} {found['metadata']['name']}, {whose}, and can hold only "
                "one installation of NVIDIA's DRA driver.",
                "Uninstall that one first, or choose another class.",
            )
    return None


def _misfits(context: NodeContext) -> list[FleetError]:
    versions = (
        ("Kubernetes", context.kubernetes, _FIRST_KUBERNETES, "Upgrade the cluster."),
        ("driver", context.driver, _FIRST_DRIVER, "Set gpu_driver_version."),
        ("chart", context.kept("gpu_dra_version", _deployed_version(context)), _FIRST_CHART, "Raise gpu_dra_version."),
    )
    too_old = [
        FleetError(f"The dra class needs {what} {first} or later, not {found}.", remedy)
        for what, found, first, remedy in versions
        if found and numbers(found) < numbers(first)
    ]
    return [*too_old, *filter(None, [_lacks_cdi(context), _another_driver(context)])]


def _values(context: NodeContext, version: str) -> Data:
    own = context.settings["gpu_dra_values"]
    if taken := [path for path in _OUR_VALUES if dig(own, *path.split(".")) is not None]:
        raise FleetError(f"gpu_dra_values sets {', '.join(taken)}, which the class decides.", "Leave that out.")
    ours = {
        "nameOverride": _RELEASE,
        "selectorLabelsOverride": workloads.plugin_labels(_RELEASE),
        "nvidiaDriverRoot": context.driver_root or "/",
        "resourceApiVersion": devices.API,
        "gpuResourcesEnabledOverride": True,  # our word that no device plugin shares its nodes
        "resources": {"computeDomains": {"enabled": False}},
        "kubeletPlugin": {
            "nodeSelector": workloads.selector("dra"),
            "affinity": None,  # the chart's own wants labels that only feature discovery sets
            "tolerations": [{"operator": "Exists"}],
            "updateStrategy": {"type": "OnDelete", "rollingUpdate": None},
            "kubeletRegistrarDirectoryPath": posixpath.normpath(f"{context.kubelet_root}/plugins_registry"),
            "kubeletPluginsDirectoryPath": posixpath.normpath(f"{context.kubelet_root}/plugins"),
        },
    }
    image = workloads.chart_image(context, "gpu_dra_image", _PLUGIN, _deployed_version(context), version)
    return merged(merged({"image": image}, own), ours)


def _plugin(context: NodeContext) -> Plugin:
    version = context.kept("gpu_dra_version", _deployed_version(context))
    values = _values(context, version)
    mark = digest([version, values])
    # The requests are not in the digest, as they are no reason to replace a plugin that serves.
    requests = {"kubeletPlugin": {"containers": {"gpus": workloads.requests(context.fetch)}}}
    chart: Chart = {
        "title": "the chart of NVIDIA's DRA driver",
        "release": _RELEASE,
        "namespace": NAMESPACE,
        "name": _CHART,
        "variable": "gpu_dra_chart",
        "version": version,
        "values": merged(merged(requests, values), {"kubeletPlugin": {"podAnnotations": {workloads.DIGEST: mark}}}),
        "digest": mark,
        "skip_crds": True,  # those of compute domains
        "class_wide": _moved_paths(context, values),
    }
    return Plugin([_PLUGIN], [_PROOFS_TEMPLATE], chart)


def _moved_paths(context: NodeContext, values: Data) -> str:
    """One release has one set of the hosts' paths, and a node with others would break at its pod's next start."""
    volumes = dig(context.deployed(_PLUGIN), "spec", "template", "spec", "volumes", default=[])
    paths = {each["name"]: dig(each, "hostPath", "path") for each in volumes}
    wanted = {
        "plugins": values["kubeletPlugin"]["kubeletPluginsDirectoryPath"],
        "driver-root": values["nvidiaDriverRoot"],
    }
    moved = any(paths.get(name, path) != path for name, path in wanted.items())
    return "Another folder for kubelet or for the driver" if moved else ""


CLASS = NodeClass(
    name="dra",
    also_labelled={},
    resources=lambda settings, memory: {_DRIVER: len(memory)},
    registers=(_DRIVER,),
    plugin=_plugin,
    misfits=_misfits,
    serving=_ByClaims(ends_through_plugin=True),
    leftovers=Leftovers(
        paths=(f"/var/run/cdi/k8s.{_DRIVER}-*",),
        in_kubelet_root=(f"plugins/{_DRIVER}", f"plugins_registry/{_DRIVER}-*"),
        objects=(manifests.path_of(_PROOFS_TEMPLATE),),
    ),
    suits_runtime_class=True,
    needs_cdi=True,
)
