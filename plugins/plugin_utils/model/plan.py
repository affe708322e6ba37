"""What a run registers: each host's observation, each host's plan, and the plan of the whole fleet."""

from typing import Any, Literal, TypedDict

from .facts import Facts, Secrets
from .health import HostHealth
from .roles import (
    CudaPlan,
    DriverPlan,
    JobPlan,
    KubeadmPlan,
    NodePlan,
    PluginPlan,
    Role,
    RuntimePlan,
    SchedulerPlan,
    ToolkitPlan,
    VerifyPlan,
)
from .settings import Settings
from .values import Data
from .work import NeededFile, NeededProgram, PackageSetup, PackageWork

Scope = Literal[Role, "host", "all"]
JobName = Literal[
    "",
    "status",
    "switch_class",
    "upgrade_driver",
    "upgrade_cluster",
    "maintenance",
    "health",
    "remove_node",
    "reset",
    "renew_certificates",
    "kubeconfig",
]


class Observation(TypedDict, total=False):
    """A host's settings and state. It holds secrets, so it is registered under no_log and is no task's argument."""

    settings: Settings
    problems: list[str]  # with its variables
    misspelt: dict[str, str]
    passed_over: bool  # by a class's playbook
    local: bool
    task: str
    time: float
    # It has these, or else why it could not be reached, or else why it could not be read.
    facts: Facts
    secrets: Secrets
    ansible_facts: dict[str, Any]
    lost: str
    error: str
    advice: str


class ShownStep(TypedDict):
    text: str
    disturbs: str


class Outage(TypedDict):
    """How far the node is taken out of service for the change."""

    taint: bool
    drain: bool
    park: bool  # its plugin stops
    holders: list[str]  # the UIDs of the pods that must let go of the cards
    vacant: bool  # it is spared the drain only for as long as no pod holds a card


class OutageRecord(TypedDict, total=False):
    """What the Node's annotation says meanwhile, so that any run can finish the work."""

    reason: str
    run: str
    maintenance: bool
    driver: str
    rescaled: bool


class HostPlan(TypedDict):
    """The plan of one host."""

    nvidia_driver: DriverPlan
    cuda: CudaPlan
    container_toolkit: ToolkitPlan
    container_runtime: RuntimePlan
    kubeadm: KubeadmPlan
    scheduler_policy: SchedulerPlan
    device_plugin: PluginPlan
    node_class: NodePlan
    verify: VerifyPlan
    job: JobPlan
    steps: list[ShownStep]  # all of them, as the operator reads them
    durations: dict[str, str]  # how long a long step usually takes, by its text
    refusals: list[str]
    notes: list[str]
    diff: list[str]
    host: str
    node: str  # empty if the run is not for this host
    cards: str
    serving: bool
    service: Outage
    drained_pods: dict[str, list[str]]
    record: OutageRecord
    fingerprint: str
    container_proof: bool
    in_force: Settings  # those that come from the cluster or the playbook
    package_setup: PackageSetup
    installers: dict[str, NeededFile]  # by where each goes
    # What preflight must find before anything changes.
    needs_packages: list[PackageWork]
    needs_files: list[NeededFile]
    needs_programs: list[NeededProgram]


class CredentialSource(TypedDict, total=False):
    """The control plane whose admin.conf opens the cluster, or else the settings that do."""

    host: str | None
    gpu_kubeconfig: str | None
    gpu_kubeconfig_context: str | None


class FleetPlan(TypedDict, total=False):
    """The plan of the whole run."""

    hosts: dict[str, HostPlan]
    refusals: list[str]
    checked: list[str]  # the hosts that go on once the run is planned; of the others, `hosts` has only a summary
    new: list[str]  # those that change side by side
    relabelled: list[str]  # those that serve, and of which only the Node's labels and taints change
    serving: list[str]  # those that take turns
    control_planes: list[str]  # those whose static pods are upgraded first, in their order
    quarantine: list[str]  # those that are closed at once, before any turn
    sick: list[str]  # those that fail when the run ends
    health: dict[str, HostHealth]  # in health.yml
    batches: list[int]
    max_unavailable: int
    schedulers: list[str]
    agents: dict[str, str]  # for each of those, the host of the run that acts for it
    extenders: list[Data]  # the objects that the schedulers' extenders need
    claims: dict[str, str]  # the fingerprint of each Node that has work
    removed_classes: list[str]
    unused_companions: list[str]  # the names of their DaemonSets
    destroys: bool
    has_cluster: bool  # it exists, or the run creates it
    credential: CredentialSource
    time: float  # when it was made, by the controller's monotonic clock
    observed: list[str]
    misspelt: dict[str, dict[str, str]]
