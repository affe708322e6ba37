"""What the module gpu_node_facts reads on a host.

Its own code must run on Python 3.6, which has no TypedDict, so a test holds what it returns to these types.
"""

from typing import Literal, TypedDict

RuntimeName = Literal["containerd", "docker", "cri-o"]
ServiceName = Literal[
    "nvidia-persistenced",
    "nvidia-fabricmanager",
    "nvidia-imex",
    "gpufleet-dev-char",
    "gpufleet-layout",
    "display-manager",
    "firewalld",
]


class _PciDevice(TypedDict):
    address: str
    device: str
    driver: str  # the one that it is bound to
    lost: bool  # it has fallen off the bus


class Card(_PciDevice, total=False):
    """A card on the PCI bus."""

    model: str
    architecture: str
    vga: bool
    # Only other makers' cards have these.
    vendor: str
    functions: int  # virtual ones
    partition: str


class _ListedGpu(TypedDict):
    uuid: str
    name: str
    memory_mib: int
    bus_id: str
    mig: bool
    has_mig: bool
    virtual: bool
    compute_mode: str
    needs_reset: bool


class Gpu(_ListedGpu, total=False):
    """A card as nvidia-smi lists it."""

    capability: str  # from driver 510 on
    # These are there where some card is in MIG mode.
    instances: list[str]
    devices: list[str]
    unread: str  # why the instances are not known


class _SmiAnswer(TypedDict):
    gpus: list[Gpu]
    error: str


class Smi(_SmiAnswer, total=False):
    unasked: bool  # it lies in a container's tree, where it can't be run
    unlicensed: str
    timed_out: bool


class CudaOutcome(TypedDict, total=False):
    """What came of cuInit, or of the proof's program on one card."""

    function: str
    code: int
    name: str
    unloadable: str
    glibc: bool
    unanswered: str
    signal: str
    card: str
    model: str
    devices: int
    memory_mib: int
    digest: str
    over_limit: bool


class DkmsModule(TypedDict):
    name: str
    version: str
    kernel: str
    state: str


class Dkms(TypedDict):
    modules: list[DkmsModule]
    error: str
    leftovers: list[str]


class Kernel(TypedDict):
    headers: bool
    compiler: str
    module: str  # the version of its nvidia module
    missing_modules: list[str]


class Holder(TypedDict):
    """A process that has a card open."""

    pid: int
    name: str
    place: Literal["host", "container", "pod"]
    pod: str  # its UID
    unit: str


class Driver(TypedDict):
    loaded: str
    on_disk: str
    library: str
    root: str  # of the container that it runs from, if any
    module_type: Literal["", "open", "proprietary"]
    smi: Smi
    cuda: CudaOutcome | None
    dkms: Dkms
    runfile: bool
    staged: list[str]
    prebuilt: bool
    kernels: dict[str, Kernel]  # the one that runs and the one that boots next, by release
    next_boot: str
    initramfs_tool: str
    modules: list[str]
    dependent_modules: list[str]
    rivals: dict[str, int]  # nouveau and nova, with their counts of users
    holders: list[Holder]
    in_containers: bool
    in_pods: list[str]
    persistenced: str


class CardHealth(TypedDict):
    """What `nvidia-smi -q` says of a card. What the card does not support is false, empty or 0."""

    uuid: str
    serial: str
    vbios: str
    recovery_action: str
    uncorrectable_errors: int  # since the last reset
    sram_worn: bool
    unrepairable: bool
    repair_pending: bool
    remapped_rows: int  # for uncorrectable errors
    remap_pending: bool
    remap_failed: bool
    retired_pages: int
    retirement_pending: bool
    slowdowns: list[str]
    link_width: int
    fabric: dict[str, str]
    nvlinks: int | None  # the active ones, where the card has any and the host has several cards
    inforom_corrupt: bool


class LoggedError(TypedDict):
    """One code of one device in this boot's kernel log."""

    kind: Literal["Xid", "SXid"]
    address: str
    code: int
    fatal: bool  # by the line's own word
    count: int
    time: float
    line: str  # the last
    stale: bool  # the device has been reset since, or the driver loaded anew


class Features(TypedDict):
    """What a node's labels tell of it, beyond the list of its cards."""

    cuda: str  # the driver's
    machine: str
    mig_devices: dict[str, list[dict[str, str]]]  # by the card's address


class _Health(TypedDict):
    cards: dict[str, CardHealth]  # by address
    unread: str
    events: list[LoggedError]
    log_unread: str


class Health(_Health, total=False):
    features: Features  # from the same report, if that could be read


class Port(TypedDict):
    name: str  # the RDMA device's, and its own number
    state: str
    physical_state: str
    link_layer: str
    gigabits: float


class Adapter(TypedDict):
    address: str
    device: str
    driver: str
    # These come with the RDMA modules.
    verbs: list[str]  # its files in /dev/infiniband
    has_umad: bool
    ports: list[Port]


class Rdma(TypedDict):
    adapters: list[Adapter]
    connection_manager: bool  # the device rdma_cm is there
    exclusive: bool  # each RDMA device belongs to one network namespace
    peer_memory: bool  # the kernel's RDMA modules have the interface that nvidia_peermem needs
    peermem_linked: bool  # and that module was built for it
    redirecting: list[str]  # the PCI switch ports above cards and adapters whose ACS redirects peer traffic
    translated: bool  # an IOMMU translates the addresses of a card or an adapter


class OperatingSystem(TypedDict):
    hostname: str
    kernel: str
    boot_id: str
    machine: str
    name: str
    family: list[str]
    release: str
    base: str
    debian_version: str
    memory_settings: dict[str, str]
    selinux_enforcing: bool
    cgroup_version: int
    signed_modules_only: bool
    sysctls: dict[str, str]
    modules: dict[str, bool]


class Address(TypedDict):
    interface: str
    address: str


class Network(TypedDict):
    addresses: list[Address]
    default_interface: str
    route_source: str


class Swap(TypedDict):
    active: list[str]
    fstab: list[str]
    units: dict[str, str]


class Firewall(TypedDict):
    default: str
    interfaces: dict[str, str]  # the zone of each


class Service(TypedDict):
    id: str
    mode: str  # as systemctl list-unit-files has it
    active: bool


class Package(TypedDict):
    version: str
    held: bool


class Signing(TypedDict, total=False):
    """Empty unless a key and a certificate are named."""

    missing: list[str]
    is_pem: bool
    enrolled: bool
    answer: str


class CdiSpec(TypedDict):
    driver: str
    schema: str
    numbered: bool
    renumbered: list[str]


class Toolkit(TypedDict):
    version: str
    runtime: str
    ctk: str
    linked: bool
    cdi: dict[str, CdiSpec]
    has_cdi_devices: bool


class CudaToolkits(TypedDict):
    releases: list[str]
    link: str
    default: str
    is_folder: bool
    free_gib: int


class LoadedConfig(TypedDict, total=False):
    """What a container runtime says that it has loaded, or is expected to."""

    default: str
    names: list[str]  # Docker's and CRI-O's runtimes
    systemd_cgroup: dict[str, bool]  # containerd's
    programs: dict[str, str]
    cgroup_driver: str
    running: int  # Docker's containers


class _Daemon(TypedDict):
    version: str
    program: str
    unit: str
    active: bool
    enabled: bool
    takes_along: list[str]
    config: str
    loaded: LoadedConfig | None
    proxied: bool
    memlock_unlimited: bool  # which its containers inherit


class Daemon(_Daemon, total=False):
    flags: list[str]  # Docker's


Runtimes = TypedDict(
    "Runtimes",
    {
        "containerd": Daemon,
        "docker": Daemon,
        "cri-o": Daemon,
        "sockets": list[str],
        "debian_cni_plugins": bool,
        "flannel": bool,
        "pod_subnets": list[str],  # that Flannel has given the host in this boot, each with the bridge's address
        "cni_configured": bool,
    },
)
KubeletFlag = Literal[
    "hostname-override",
    "container-runtime-endpoint",
    "container-runtime",
    "cgroup-driver",
    "fail-swap-on",
    "node-ip",
    "config",
    "config-dir",
    "kubeconfig",
    "root-dir",
]


class ClusterRecord(TypedDict):
    format: int
    ca_sha256: str
    initialised: bool


class Kubelet(TypedDict):
    joined: bool
    distribution: str
    active: bool
    enabled: bool
    flags: dict[KubeletFlag, str]
    config: dict[Literal["cgroupDriver", "failSwapOn", "containerRuntimeEndpoint"], str]
    server: str
    ca: str
    certificate: str
    control_plane: bool
    kubespray: bool
    joining_control_plane: bool
    record: ClusterRecord | None
    versions: dict[Literal["kubeadm", "kubelet"], str]


class ControlPlane(TypedDict):
    """One that has kubeadm's layout. The certificates are in PEM, by their files, and come without their keys."""

    certificates: dict[str, str]
    authorities: dict[str, str]
    can_sign: bool  # it has the CA's key
    awaits_restart: bool  # it still runs on the certificates that it had before a renewal


class EtcdMember(TypedDict):
    id: str
    name: str
    addresses: list[str]
    votes: bool
    healthy: bool


class Etcd(TypedDict):
    members: list[EtcdMember]
    error: str


class UpgradeFacts(TypedDict):
    containerd_path: str
    lacks_patches: bool  # the folder that gpu_kubeadm_patches names
    pause_flag_in: list[str]  # the operator's files that give kubelet --pod-infra-container-image


class StaticPods(TypedDict):
    versions: dict[str, str]  # in each one's image, by its name
    edits: dict[str, list[str]]  # by manifest, the flags and mounts that kubeadm would not write again
    error: str  # why kubeadm could not tell
    etcd_flags: list[str]  # with their values
    etcd_folders: list[str]  # that of its data, and those that it has from the host


class SchedulerProcess(TypedDict):
    pid: int
    args: list[str]
    newer: list[str]  # its files that changed after it started


class _Facts(TypedDict):
    cards: list[Card]
    other_cards: list[Card]
    nvswitches: int
    switch_bridges: bool
    system: OperatingSystem
    network: Network
    swap: Swap
    services: dict[ServiceName, Service]
    own_files: dict[str, str]
    packages: dict[str, Package]
    driver: Driver
    health: Health | None  # where the driver is loaded
    signing: Signing
    toolkit: Toolkit
    cuda: CudaToolkits
    runtime: Runtimes
    kubelet: Kubelet
    control_plane: ControlPlane | None
    kubectl_plugins: list[str]
    scheduler: SchedulerProcess | None


class Facts(_Facts, total=False):
    rdma: Rdma  # of a host with a card and an adapter
    firewall: Firewall  # of a host that has yet to join, where firewalld runs
    # These are asked for only when a node is to be removed, or the cluster upgraded.
    static_pods: StaticPods
    upgrade: UpgradeFacts
    endpoint_addresses: list[str]
    etcd: Etcd


class UserFile(TypedDict, total=False):
    """A file that we may merge into, or why it can't be used. A missing one is empty."""

    text: str
    sha256: str
    error: str


class _Listed(TypedDict):
    file: str
    uri: str


class PackageSource(_Listed, total=False):
    id: str  # yum's, and the rest apt's
    lines: list[int]
    suite: str
    key: str
    usable: bool


UserFiles = dict[str, UserFile]  # by path
FileOwner = Literal[RuntimeName, "toolkit", "scheduler"]


class _Secrets(TypedDict):
    config_files: dict[FileOwner, UserFiles]
    shared_keys: dict[str, str]
    sources: list[PackageSource]
    admin_conf: str


class Secrets(_Secrets, total=False):
    """What may hold passwords or keys, and so is in no plan."""

    kubelet_config: UserFile  # read only for an upgrade
