"""Each role's part of a host's plan: the names of its steps, and the data that its tasks read.

A planner sets a key only if a step needs it. `make lint` holds the planners and the tasks to these types.
"""

from typing import Literal, TypedDict

from .facts import FileOwner, RuntimeName
from .layer import Layer, RoleData
from .settings import Settings
from .values import Data
from .work import Chart, Cleanup, Command, PackageWork

Role = Literal[
    "nvidia_driver",
    "cuda",
    "container_toolkit",
    "container_runtime",
    "kubeadm",
    "scheduler_policy",
    "device_plugin",
    "node_class",
    "verify",
]

DriverMethod = Literal["runfile", "nvidia", "distribution"]
DriverStep = Literal[
    "prerequisites",
    "kernel_modules",
    "signing",
    "blacklist",
    "unload",
    "reboot",
    "display",
    "uninstall",
    "remove_packages",
    "install",
    "build",
    "initramfs",
    "load",
    "fabric_packages",
    "fabric",
    "order",
    "persistence",
    "remove_persistence",
    "resume",
    "cdi",
    "rdma",
    "remove_rdma",
    "record",
    "remove_driver",
]


class Tarball(TypedDict, total=False):
    kernel: str
    dest: str
    sha256: str


class ModuleBuild(TypedDict, total=False):
    """A build of the driver's modules before the present driver is touched."""

    version: str
    module_type: str
    installer: str
    kernels: list[str]
    files: dict[str, str]
    ahead: bool  # of a trial: it is made while the node still serves
    # A build that is then installed has these too.
    certificate: str | None
    compilers: dict[str, str]
    tarballs: list[Tarball]
    flags: list[str]
    unload: list[str]
    unpack_to: str  # on a node that serves, so that this is done before its drain


class Initramfs(TypedDict):
    tool: str
    kernels: list[str]


class DriverData(RoleData, total=False):
    version: str
    kernel: str  # the one that runs once the steps are done
    method: DriverMethod
    module_type: str
    replaces: bool  # a driver that works
    lost_at_boot: str
    prerequisites: PackageWork
    kernel_modules: PackageWork
    packages: PackageWork
    fabric_packages: PackageWork
    remove_packages: PackageWork
    installer: str
    flags: list[str]
    environment: dict[str, str]
    prebuild: ModuleBuild
    trial: ModuleBuild
    builds: list[Command]
    sweep: bool
    blacklist: dict[str, str]  # the text of its files
    initramfs: Initramfs
    blacklisting_record: str
    old_module_record: str
    is_rollback: bool
    rivals: list[str]
    unload: list[str]
    modules: list[str]
    display: str
    stop: list[str]
    enable: list[str]
    start: list[str]
    stopped: str  # the path of the record of what is stopped
    relink: bool
    cdi: dict[str, list[str]]  # nvidia-ctk's flags, by the spec's path
    rdma_modules: list[str]
    rdma_file: str  # which is to go
    remove_units: list[str]
    remove_files: list[str]
    record: str


class DriverPlan(DriverData):
    """The plan of the role nvidia_driver."""

    steps: list[DriverStep]


CudaStep = Literal["install", "default"]


class CudaData(RoleData, total=False):
    releases: list[str]
    installers: list[str]
    packages: PackageWork
    default: str
    link: str


class CudaPlan(CudaData):
    """The plan of the role cuda."""

    steps: list[CudaStep]


ToolkitStep = Literal["install", "hold", "links", "isolation"]


class ToolkitData(RoleData, total=False):
    version: str
    packages: PackageWork
    isolate: bool


class ToolkitPlan(ToolkitData):
    """The plan of the role container_toolkit."""

    steps: list[ToolkitStep]


RuntimeStep = Literal["install", "upgrade", "enable", "proxy", "memlock", "keep_memlock", "remove_memlock", "configure"]
RuntimeChoice = Literal[RuntimeName, "none"]


class RuntimeWishes(TypedDict):
    """The fields of the runtimes' `Wanted`."""

    nvidia_binary: str | None
    nvidia_default: bool
    replace_default: bool
    drop_default: bool
    systemd_cgroup: bool | None
    sandbox_image: str | None
    upstream_cni: bool
    enable_cri: bool
    enable_cdi: bool
    options: Data


class RuntimeData(RoleData, total=False):
    name: RuntimeChoice
    unit: str
    version: str  # the least that an upgrade brings
    packages: PackageWork
    wanted: RuntimeWishes
    binary: str
    changed_files: list[str]
    memlock_file: str  # which is to go


class RuntimePlan(RuntimeData):
    """The plan of the role container_runtime."""

    steps: list[RuntimeStep]


KubeadmStep = Literal[
    "packages",
    "swap",
    "kernel_modules",
    "kernel",
    "selinux",
    "firewall",
    "enable",
    "register",
    "old_bridge",
    "restart",
    "init",
    "network",
    "clear_node",
    "untaint",
    "join_control_plane",
    "join",
    "snapshot",
    "drain_first",
    "upgrade_control_plane",
    "reopen",
    "upgrade_node",
    "upgrade_kubelet",
]


class SwapOff(TypedDict):
    active: bool
    fstab: bool
    disable: list[str]


class KubeadmData(RoleData, total=False):
    packages: PackageWork
    kernel_modules: PackageWork
    missing_modules: list[str]
    sysctls_differ: bool
    swap: SwapOff
    firewall: list[Command]
    version: str
    node: str
    address: str | None
    cri_socket: str
    kubelet_flags: dict[str, str]
    taints: list[Data]
    ignore: list[str]
    key_source: str | None  # the host from which a further control plane gets the cluster's keys
    objects: list[Data]  # the pod network
    pod_subnets: list[str]  # that a Node which was deleted gets again
    old_bridge: Cleanup
    # These are for an upgrade to `version`.
    old_version: str
    images: list[str]
    kubeadm_package: PackageWork
    upgrade: Command


class KubeadmPlan(KubeadmData):
    """The plan of the role kubeadm."""

    steps: list[KubeadmStep]


SchedulerStep = Literal["patch", "restart", "note", "record", "tool"]


class SchedulerData(RoleData, total=False):
    version: str
    classes: list[str]
    digests: dict[str, str]
    removes: bool
    tools: list[str]


class SchedulerPlan(SchedulerData):
    """The plan of the role scheduler_policy."""

    steps: list[SchedulerStep]


PluginStep = Literal["deploy", "scheduler", "isolation", "replace", "rescale"]


class EarlierRelease(TypedDict):
    release: str
    namespace: str
    daemon_set: str
    digest: list[str]


class EarlierObjects(TypedDict):
    """What a class's nodes shared before a change."""

    node_class: str
    whole_class: bool
    objects: list[Data]
    releases: list[EarlierRelease]
    # These are new.
    daemon_sets: list[str]
    policies: list[str]


class SchedulerChange(TypedDict):
    node_class: str
    version: str


class PluginData(RoleData, total=False):
    objects: list[Data]
    absent: list[Data]
    extender: list[Data]
    charts: list[Chart]
    releases: dict[str, str]  # the digest of each one's values
    scheduler: SchedulerChange
    daemon_sets: list[str]
    class_wide: str  # the variable that changes, if no node of the class can be left out
    isolation_begun: bool
    before: EarlierObjects


class PluginPlan(PluginData):
    """The plan of the role device_plugin."""

    steps: list[PluginStep]


NodeStep = Literal["takeover", "keep_layout", "layout", "restore_labels", "label", "unpark"]


class NodeData(RoleData, total=False):
    labels: dict[str, str]
    taints: list[Data]
    foreign: list[str]  # the paths of the other plugins' DaemonSets


class NodePlan(NodeData):
    """The plan of the role node_class."""

    steps: list[NodeStep]


VerifyStep = Literal["wait", "burn_in", "prove", "count", "describe"]


class VerifyData(RoleData, total=False):
    resources: dict[str, int]
    further_resources: dict[str, int]  # of the companions
    measured: bool  # else `resources` is worked out again once the driver runs
    serves: bool  # already, so that a wait only confirms that it still does
    daemon_sets: list[str]
    runtime_class: str | None
    cards: dict[str, int]  # by maker
    withheld: list[str]  # of the labels that describe them
    burn_in: int  # seconds


class VerifyPlan(VerifyData):
    """The plan of the role verify."""

    steps: list[VerifyStep]


JobStep = Literal[
    "quarantine",
    "reset_cards",
    "restart_plugin",
    "renew_certificates",
    "restart_control_plane",
    "own_tasks",
    "remove_member",
    "forget_node",
    "keep_drained",
    "stop_plugin",
    "compute_mode",
    "remove_layout",
    "undo_layout",
    "reboot",
    "reset_kubeadm",
    "delete_node",
    "disable_sources",
    "remove_packages",
    "remove_files",
    "remove_labels",
]


class Rollback(TypedDict, total=False):
    """How the host was before a change."""

    settings: Settings
    files: dict[FileOwner, list[str]]
    driver_files: dict[str, str | None]
    kubelet: str  # its version
    proves: bool
    result: str
    # A node has these too.
    verify: VerifyPlan
    labels: dict[str, str]
    taints: list[Data]
    shared: EarlierObjects | None
    same_class: bool


class Quarantine(TypedDict):
    """What a sick node is closed for."""

    reason: str
    message: str
    findings: list[str]  # each card and code, by which a later run knows that nothing is new


class Repair(TypedDict):
    """One attempt, as the Node remembers it."""

    remedy: str
    cards: list[str]


class CardReset(TypedDict):
    cards: list[str]
    stop: list[str]  # the services that hold them


class Renewal(TypedDict):
    command: Command
    timeout: int


class MemberRemoval(TypedDict):
    member: str  # its id in etcd
    through: str  # the control plane that is asked


class JobData(RoleData, total=False):
    tagged: bool  # the run's tags leave roles out
    old_class: str
    leftovers: Cleanup
    layout_class: str
    compute_mode: Cleanup
    reset_kubeadm: Cleanup
    records: list[str]
    remove_packages: PackageWork
    remove_files: Cleanup
    ends_maintenance: bool
    renewal: Renewal
    own_tasks: str  # their file on the controller
    remove_member: MemberRemoval
    stays_cordoned: bool
    sick: str  # why the host fails when the run ends
    quarantine: Quarantine
    repair: Repair
    reset_cards: CardReset
    reminder: str
    rollback: Rollback


class JobPlan(JobData):
    """The work that belongs to no role, and is done by playbooks/tasks."""

    steps: list[JobStep]


DriverLayer = Layer[DriverStep, DriverData]
CudaLayer = Layer[CudaStep, CudaData]
ToolkitLayer = Layer[ToolkitStep, ToolkitData]
RuntimeLayer = Layer[RuntimeStep, RuntimeData]
KubeadmLayer = Layer[KubeadmStep, KubeadmData]
SchedulerLayer = Layer[SchedulerStep, SchedulerData]
PluginLayer = Layer[PluginStep, PluginData]
NodeLayer = Layer[NodeStep, NodeData]
VerifyLayer = Layer[VerifyStep, VerifyData]
JobLayer = Layer[JobStep, JobData]

AnyStep = Literal[
    DriverStep,
    CudaStep,
    ToolkitStep,
    RuntimeStep,
    KubeadmStep,
    SchedulerStep,
    PluginStep,
    NodeStep,
    VerifyStep,
    JobStep,
]
