"""What a class must say about itself."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from ..errors import FleetError
from ..marks import CLASS_LABEL
from ..values import Data, dig

NAMESPACE = "kube-system"
PROOF_MIB = 1024  # which holds a CUDA context on any card
Commands = list[list[str]]


def main_container(pod: Data | None) -> Data:
    return dict(dig(pod, "spec", "containers", default=[{}])[-1])


@dataclass(frozen=True)
class Site:
    """What a class may know of a node, as it will be once the host's own layers are done."""

    settings: Data
    cards: list[Data]
    driver: str
    kubernetes: str
    runtime: str  # containerd, docker, cri-o or none
    runtime_version: str
    cri_socket: str
    cgroup_driver: str
    cgroup_version: int
    kubelet_root: str
    labels: dict[str, str]  # the node's, today
    deployed: Callable[[str], Data | None]  # a DaemonSet of ours, by its name
    offering: Callable[[str], str | None]  # a node that has had this resource, if any has
    fetch: Callable[[str], Data | None]  # any other object, by its path
    image_repository: str  # of Kubernetes' own images
    has_control_planes: bool  # among the Nodes, with kubeadm's label
    laid_out: Data  # the settings of the layout that the host was last given
    policy_api: Callable[[str], str]  # the apiVersion under which a kind of admission policy is served, if it is

    def container(self, daemon_set: str) -> Data:
        """Return the main container of a DaemonSet that is deployed; nothing if it is not."""
        return main_container(dig(self.deployed(daemon_set), "spec", "template"))

    def kept(self, key: str, deployed: object) -> object:
        """Return a setting. Its default never replaces a value that is deployed."""
        return self.settings[key] if deployed is None or key in self.settings["named"] else deployed

    def image(self, key: str, daemon_set: str) -> str:
        return str(self.kept(key, self.container(daemon_set).get("image")) or "")


@dataclass(frozen=True)
class Plugin:
    """What serves the cards of one node. Nodes with the same `variant` share it."""

    daemon_sets: list[str]  # the names of those that must have a pod on the node
    objects: list[Data] = field(default_factory=list)
    chart: Data | None = None  # for cluster.helm.install, if a chart makes the DaemonSets
    labels: dict[str, str] = field(default_factory=dict)  # that the node needs for them
    isolates: bool = False  # it hands out cards in the way that an isolating toolkit needs
    bystanders: list[str] = field(default_factory=list)  # those of `daemon_sets` that no pod depends on
    unwanted: list[Data] = field(default_factory=list)  # objects of the class that must not be there


@dataclass(frozen=True)
class Extender:
    """A kube-scheduler extender, which runs on every control plane behind the Service `name`."""

    name: str
    port: int
    path: str
    resource: str
    entry: Data  # its other fields in the scheduler's config
    container: Callable[[Site], Data]
    verbs: dict[str, list[str]]
    reads_token_once: bool = False


@dataclass(frozen=True)
class OldImages:
    """Published images whose programs write a pod back with only the fields that they know."""

    resource: str
    workloads: dict[str, str]  # the setting that names the image, by the name of the DaemonSet and its account
    published: tuple[str, ...]  # each as NAME:TAG, under whatever registry
    fields: dict[str, str]  # a table of pod_fields

    def is_published(self, image: str) -> bool:
        name = image.rpartition("/")[2].partition("@")[0]
        return (name if ":" in name else f"{name}:latest") in self.published


@dataclass(frozen=True)
class OwnScheduler:
    """A scheduler that comes with the plugin's chart. Its webhook sends it the pods that ask for the resource."""

    name: str
    deployment: str


@dataclass(frozen=True)
class Vendor:
    """The maker of cards that the kernel's own driver drives, so that a host needs none of NVIDIA's layers."""

    name: str
    pci_id: str
    resources: dict[str, str]  # by the driver that a card is bound to
    plugin_image: str  # a pattern, by which another's copy of the plugin is known

    def cards(self, facts: Data) -> list[Data]:
        """Those that are its driver's or nobody's. One that is split into virtual functions is not handed out."""
        return [
            {
                **card,
                "model": f"{self.name} {self.pci_id}:{card['device']}",
                "architecture": card["driver"] or "unbound",
            }
            for card in facts["other_cards"]
            if card["vendor"] == self.pci_id and card["driver"] in ("", *self.resources) and not card["functions"]
        ]


@dataclass(frozen=True)
class Layout:
    """How a class splits the cards themselves. `gpus` are the cards as nvidia-smi lists them."""

    keys: tuple[str, ...]  # its settings
    at_boot: Callable[[Data, list[Data]], Commands]  # given the settings and the cards; it raises if they don't fit
    changes: Callable[[Data, list[Data], list[Data]], Commands]  # given gpus too; none if they are as wanted
    undo: Callable[[list[Data]], Commands]  # given gpus


@dataclass(frozen=True)
class Proof:
    """What the proof's pod asks for, and what it must find."""

    # Given the settings. If empty, it asks for one of a resource that the node advertises.
    request: Callable[[Data], dict[str, int]] = field(default=lambda settings: {})
    # Given the settings, each card's MiB and the request: the MiB to which the class holds the pod, if it does.
    limit_mib: Callable[[Data, list[int], dict[str, int]], int] = field(default=lambda settings, memory, request: 0)
    alone: bool = False  # it would be in the way of other pods, so it runs only where none has a card
    sees_every_card: bool = False
    command: tuple[str, ...] = ()  # in place of the CUDA program; it prints each device that it can open


@dataclass(frozen=True)
class Unit:
    """The setting that says in what a whole class counts memory."""

    key: str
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
    card_commands: tuple[tuple[str, ...], ...] = ()  # which set the cards back, and so need the driver
    # Until the class is removed: objects by their paths, and the beginnings of annotations that any Node may have.
    objects: tuple[str, ...] = ()
    everywhere: tuple[str, ...] = ()


@dataclass(frozen=True)
class NodeClass:
    """One way of handing out a node's GPUs. Roles and planners ask this, and never test a class's name.

    Its variables are in the YAML file of the same name, in the form of an argument spec.
    """

    name: str
    # The labels that hand-built clusters use, so that people's selectors keep working.
    also_labelled: dict[str, str]
    plugin: Callable[[Site], Plugin]
    # What the node must advertise, given the settings and each card's MiB. It raises where that can't work.
    resources: Callable[[Data, list[int]], dict[str, int]] = field(default=lambda settings, memory: {})
    # What its plugin registers with kubelet. A final * is any text.
    registers: tuple[str, ...] = ()
    # The settings that are in force where the user named none and the cluster already has its own.
    in_force: Callable[[Site], Data] = field(default=lambda site: {})
    # Why the class can't work there.
    misfits: Callable[[Site], list[FleetError]] = field(default=lambda site: [])
    # Programs for the control planes, each with `url`, `variable`, `sha256`, `checksum_variable` and `dest`.
    tools: Callable[[Data], list[Data]] = field(default=lambda settings: [])
    unit: Unit | None = None
    ledger: Ledger | None = None
    leftovers: Leftovers = Leftovers()
    extender: Extender | None = None
    volcano_mode: str | None = None  # its pods go through Volcano, with this switch on
    own_scheduler: OwnScheduler | None = None
    vendor: Vendor | None = None  # unless it is NVIDIA
    layout: Layout | None = None
    default_runtime: str = "nvidia"
    proof: Proof = Proof()
    shares_vary: bool = False  # one of the resource can be as much as a whole card
    pods_need_plugin: bool = False  # running pods suffer when the plugin's pods are replaced
    suits_runtime_class: bool = False  # its pods may name the runtime, so that nvidia need not be the default
    shares_contexts: bool = False  # each pod on a card has a CUDA context of its own
    needs_cri_v1alpha2: bool = False  # which containerd 2 lacks
    skips_dgx_display: bool = False  # its plugin passes over the display card of a DGX Station
    last_driver_branch: int | None = None  # of those that a bare host may get
    isolated_by_policy: bool = False  # its plugin needs the toolkit to honour NVIDIA_VISIBLE_DEVICES
    old_images: OldImages | None = None

    def check_gpus(self, gpus: list[Data]) -> None:
        """Refuse cards, as nvidia-smi lists them, that the plugin would hand out and no pod could use."""
        split = [gpu["bus_id"] for gpu in gpus if gpu["mig"] and not (self.layout or self.vendor)]
        if split:
            raise FleetError(
                f"MIG mode is on for {', '.join(split)}, so a pod of the {self.name} class could not run CUDA there.",
                f"Turn it off with: nvidia-smi -i {','.join(split)} -mig 0",
            )

    def offers(self, settings: Data, cards: list[Data], memory: list[int]) -> dict[str, int]:
        if self.vendor:
            return dict(Counter(self.vendor.resources[card["driver"]] for card in cards if card["driver"]))
        return self.resources(settings, memory)

    @property
    def registered(self) -> tuple[str, ...]:
        return tuple(self.vendor.resources.values()) if self.vendor else self.registers

    @property
    def labels(self) -> dict[str, str]:
        return {CLASS_LABEL: self.name, **self.also_labelled}

    @property
    def has_placer(self) -> bool:
        return bool(self.extender or self.volcano_mode or self.own_scheduler)

    @property
    def scheduler(self) -> str:
        return "volcano" if self.volcano_mode else "default-scheduler"
