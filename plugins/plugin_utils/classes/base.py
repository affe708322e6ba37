"""What a class must say about itself."""

import glob
import posixpath
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..kube import nodes
from ..kube.manifests import NAMESPACE, Fetch
from ..kube.marks import CLASS_LABEL
from ..kube.snapshot import Snapshot
from ..model.errors import FleetError
from ..model.facts import Card, Gpu
from ..model.roles import PluginLayer, RuntimeChoice
from ..model.settings import SettingName, Settings
from ..model.values import Data, dig
from ..model.work import Chart, Command, NeededFile
from .makers import NVIDIA, Maker

PROOF_MIB = 1024  # which holds a CUDA context on any card


def main_container(pod: Data | None) -> Data:
    return dict(dig(pod, "spec", "containers", default=[{}])[-1])


@dataclass(frozen=True)
class NodeContext:
    """What a class may know of a node, as it will be once the host's own layers are done."""

    settings: Settings
    cards: list[Card]
    driver: str
    driver_root: str  # of the container that the driver runs from, if any
    kubernetes: str
    runtime: RuntimeChoice
    runtime_version: str  # or the least that it would get
    cri_socket: str
    cgroup_driver: str
    cgroup_version: int
    kubelet_root: str
    labels: dict[str, str]  # the node's, today
    cluster: Snapshot  # empty while it is still to be created
    removed_classes: list[str]  # by this run
    image_repository: str  # of Kubernetes' own images
    has_control_planes: bool  # among the Nodes, with kubeadm's label
    laid_out: Settings  # the settings of the layout that the host was last given
    policy_api: Callable[[str], str]  # the apiVersion under which a kind of admission policy is served, if it is

    @property
    def fetch(self) -> Fetch:
        return self.cluster.fetch

    def deployed(self, daemon_set: str) -> Data | None:
        return self.cluster.daemon_set(NAMESPACE, daemon_set)

    def container(self, daemon_set: str) -> Data:
        """Return the main container of a DaemonSet that is deployed; nothing if it is not."""
        return main_container(dig(self.deployed(daemon_set), "spec", "template"))

    def kept(self, key: SettingName, deployed: object) -> Any:
        """Return a setting. Its default never replaces a value that is deployed."""
        return self.settings[key] if deployed is None or key in self.settings["named"] else deployed

    def image(self, key: SettingName, daemon_set: str) -> str:
        return str(self.kept(key, self.container(daemon_set).get("image")) or "")


@dataclass(frozen=True)
class Plugin:
    """What serves the cards of one node. Nodes with the same `variant` share it."""

    daemon_sets: list[str]  # the names of those that must have a pod on the node
    objects: list[Data] = field(default_factory=list)
    chart: Chart | None = None  # for cluster.helm.install, if a chart makes the DaemonSets
    labels: dict[str, str] = field(default_factory=dict)  # that the node needs for them
    isolates: bool = False  # it hands out cards in the way that an isolating toolkit needs
    companions: list[str] = field(default_factory=list)  # those of `daemon_sets` that no running pod depends on
    unwanted: list[Data] = field(default_factory=list)  # objects of the class that must not be there
    further_resources: dict[str, int] = field(default_factory=dict)  # that its companions offer

    def beside(self, companion: "Companion") -> "Plugin":
        return replace(
            self,
            daemon_sets=[*self.daemon_sets, companion.daemon_set],
            companions=[*self.companions, companion.daemon_set],
            objects=[*self.objects, *companion.objects],
            labels={**self.labels, **companion.labels},
            further_resources={**self.further_resources, **companion.resources},
        )


@dataclass(frozen=True)
class Extender:
    """A kube-scheduler extender, which runs on every control plane behind the Service `name`."""

    name: str
    port: int
    path: str
    resource: str
    entry: Data  # its other fields in the scheduler's config
    container: Callable[[NodeContext], Data]
    verbs: dict[str, list[str]]
    reads_token_once: bool = False


@dataclass(frozen=True)
class OldImages:
    """Published images whose programs write a pod back with only the fields that they know."""

    resource: str
    workloads: dict[str, SettingName]  # the setting that names the image, by the name of the DaemonSet and its account
    published: tuple[str, ...]  # each as NAME:TAG, under whatever registry
    fields: dict[str, str]  # a table of pod_fields

    def is_published(self, image: str) -> bool:
        name = image.rpartition("/")[2].partition("@")[0]
        return (name if ":" in name else f"{name}:latest") in self.published


class SchedulerConfig(NamedTuple):
    """Where a scheduler's config is, and how it must change."""

    deployment: Data
    config_map: str  # its path in the API
    key: str
    edit: Callable[[str], str]


@dataclass(frozen=True)
class Scheduler:
    """A scheduler other than kube-scheduler. This one comes with the plugin's chart, and goes with its class.

    A class that shares one with other workloads overrides the methods.
    """

    name: str
    deployment: str = ""
    named_by_pods: bool = False  # else its webhook sends it the pods that ask for the resource
    wakes_by_node_change: bool = False  # after a start it knows no node's cards until that Node next changes

    @property
    def title(self) -> str:
        return self.name

    def find(self, fetch: Fetch) -> Data | None:
        """Return its Deployment."""
        return fetch(f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/{self.deployment}")

    def plan(self, context: NodeContext, layer: PluginLayer, everyone: Collection["NodeClass"]) -> None:
        """Plan installing or configuring it."""

    def config(self, fetch: Fetch, version: str) -> SchedulerConfig | None:
        """Describe the change that `plan` has asked for."""
        return None

    def conflict(self, users: Sequence[tuple["NodeClass", str]]) -> FleetError | None:
        """Say why it can't serve beside the other classes in use, each of which comes with one of its nodes."""
        return None

    def to_mirror(self, context: NodeContext) -> tuple[list[Chart], list[str]]:
        """Return the charts and the images that it needs beyond the plugin's."""
        return [], []


class Claimed(NamedTuple):
    """One card, where the API says who has it."""

    resource: str
    holders: dict[str, str]  # the claim through which each pod has it, by the pod's namespace and name


@dataclass(frozen=True)
class Serving:
    """How a class's devices show on a node and in a pod. Here they are extended resources, as of a device plugin.

    A class that hands them out in another way overrides the methods.
    """

    ends_through_plugin: bool = False  # a pod that has a card can't stop while the plugin is gone

    def offered(self, node: Data, fetch: Fetch) -> dict[str, int]:
        """Return how much the node has of each resource. One whose plugin has gone may be there with 0."""
        return {name: nodes.allocatable(node, name) for name in nodes.resource_names(node) if "/" in name}

    def held(self, pod: Data, fetch: Fetch) -> dict[str, int]:
        return {name: nodes.requested(pod, name) for name in nodes.limited(pod) if "/" in name}

    def by_card(self, node: Data, pods: list[Data], fetch: Fetch) -> list[Claimed]:
        """List the node's cards in the order of their addresses, if it is known which pod has which."""
        return []

    def published(self, node: str, fetch: Fetch) -> list[str]:
        """Return the paths of the objects in which a node's plugin offers its cards, beside the Node."""
        return []

    def asking(self, request: dict[str, int]) -> tuple[Data, Data]:
        """Return the fields by which a container, and its pod's spec, ask for that."""
        return {"resources": {"limits": request}}, {}


@dataclass(frozen=True)
class Companion:
    """A further DaemonSet beside a class's plugin, on which no running pod depends.

    It is deployed, replaced, awaited, parked and removed with the plugin, if it selects the class's label.
    """

    daemon_set: str
    objects: list[Data]
    labels: dict[str, str]  # that the node needs for it
    resources: dict[str, int] = field(default_factory=dict)  # that it registers with kubelet


@dataclass(frozen=True)
class Layout:
    """How a class splits the cards themselves. `gpus` are the cards as nvidia-smi lists them."""

    keys: tuple[SettingName, ...]  # its settings
    at_boot: Callable[
        [Settings, list[Card]], list[Command]
    ]  # given the settings and the cards; it raises if they don't fit
    changes: Callable[[Settings, list[Card], list[Gpu]], list[Command]]  # given gpus too; none if they are as wanted
    undo: Callable[[list[Gpu]], list[Command]]  # given gpus


@dataclass(frozen=True)
class Proof:
    """What the proof's pod asks for, and what it must find."""

    # Given the settings. If empty, it asks for one of a resource that the node advertises.
    request: Callable[[Settings], dict[str, int]] = field(default=lambda settings: {})
    # Given the settings, each card's MiB and the request: the MiB to which the class holds the pod, if it does.
    limit_mib: Callable[[Settings, list[int], dict[str, int]], int] = field(default=lambda settings, memory, request: 0)
    alone: bool = False  # it would be in the way of other pods, so it runs only where none has a card
    sees_every_card: bool = False
    command: tuple[str, ...] = ()  # in place of the CUDA program; it prints each device that it can open

    @property
    def runs_cuda(self) -> bool:
        return not self.command


@dataclass(frozen=True)
class Unit:
    """The setting that says in what a whole class counts memory."""

    key: SettingName
    of: Callable[[Data], object]  # its value in the plugin's container


@dataclass(frozen=True)
class Ledger:
    """Where a class records which card a pod has."""

    resource: str
    sizes: Callable[[Data], list[int]]  # how much each card of a Node has; none if the Node does not offer this
    shares: Callable[[Data, Data], dict[int, int]]  # what a pod takes of each card of a Node; -1 while it has none
    unit: Callable[[int], str]  # of the resource, given how much a card has


@dataclass(frozen=True)
class Leftovers:
    """What a class's plugin leaves behind: on the Node, and on the host."""

    counts: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    annotations: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    in_kubelet_root: tuple[str, ...] = ()
    card_commands: tuple[tuple[str, ...], ...] = ()  # which set the cards back, and so need the driver
    # Until the class is removed: objects by their paths, and the beginnings of annotations that any Node may have.
    objects: tuple[str, ...] = ()
    everywhere: tuple[str, ...] = ()

    def on_host(self, kubelet_root: str) -> list[str]:
        """Return the patterns of its files."""
        return [*self.paths, *(posixpath.join(glob.escape(kubelet_root), each) for each in self.in_kubelet_root)]


@dataclass(frozen=True)
class NodeClass:
    """One way of handing out a node's GPUs. Roles and planners ask this, and never test a class's name.

    Its variables are in the YAML file of the same name, in the form of an argument spec.
    """

    name: str
    # The labels that hand-built clusters use, so that people's selectors keep working.
    also_labelled: dict[str, str]
    plugin: Callable[[NodeContext], Plugin]
    # What the node must advertise, given the settings and each card's MiB. It raises where that can't work.
    resources: Callable[[Settings, list[int]], dict[str, int]] = field(default=lambda settings, memory: {})
    # What its plugin registers with kubelet. A final * is any text.
    registers: tuple[str, ...] = ()
    # The settings that are in force where the user named none and the cluster already has its own.
    in_force: Callable[[NodeContext], Settings] = field(default=lambda context: Settings())
    # Why the class can't work there.
    misfits: Callable[[NodeContext], list[FleetError]] = field(default=lambda context: [])
    # Programs for the control planes.
    tools: Callable[[Settings], list[NeededFile]] = field(default=lambda settings: [])
    unit: Unit | None = None
    ledger: Ledger | None = None
    leftovers: Leftovers = Leftovers()
    extender: Extender | None = None
    scheduler: Scheduler | None = None
    maker: Maker = NVIDIA
    serving: Serving = Serving()
    layout: Layout | None = None
    default_runtime: str = "nvidia"
    proof: Proof = Proof()
    sharing_strategy: str = "none"  # as GPU Feature Discovery names it. With another, a card has gpu_replicas
    shares_vary: bool = False  # one of the resource can be as much as a whole card
    pods_need_plugin: bool = False  # running pods suffer when the plugin's pods are replaced
    suits_runtime_class: bool = False  # its pods may name the runtime, so that nvidia need not be the default
    shares_contexts: bool = False  # each pod on a card has a CUDA context of its own
    needs_cdi: bool = False  # the runtime must take devices by their CDI names
    needs_cri_v1alpha2: bool = False  # which containerd 2 lacks
    skips_dgx_display: bool = False  # its plugin passes over the display card of a DGX Station
    last_driver_branch: int | None = None  # of those that a bare host may get
    isolated_by_policy: bool = False  # its plugin needs the toolkit to honour NVIDIA_VISIBLE_DEVICES
    old_images: OldImages | None = None

    def check_gpus(self, gpus: list[Gpu]) -> None:
        """Refuse cards, as nvidia-smi lists them, that the plugin would hand out and no pod could use."""
        split = [gpu["bus_id"] for gpu in gpus if gpu["mig"]]
        if split and not self.layout and self.maker.needs("nvidia_driver"):
            raise FleetError(
                f"MIG mode is on for {', '.join(split)}, so a pod of the {self.name} class could not run CUDA there.",
                f"Turn it off with: nvidia-smi -i {','.join(split)} -mig 0",
            )

    def offers(self, settings: Settings, cards: list[Card], memory: list[int]) -> dict[str, int]:
        return {**self.maker.resources(cards), **self.resources(settings, memory)}

    @property
    def labels(self) -> dict[str, str]:
        return {CLASS_LABEL: self.name, **self.also_labelled}

    @property
    def has_scheduling(self) -> bool:
        """Say whether its pods take a way of their own to a node."""
        return bool(self.extender or self.scheduler)
