"""Tencent's GPU-Manager: its own libcuda holds each pod to its share of a card's time and memory."""

from collections import Counter

from ..kube import manifests, nodes
from ..kube.manifests import NAMESPACE
from ..model.errors import FleetError
from ..model.settings import Settings
from ..model.values import Data, numbers
from . import ledgers, limits, workloads
from .base import PROOF_MIB, Extender, Ledger, Leftovers, NodeClass, NodeContext, Plugin, Proof

_CORE, _MEMORY = "tencent.com/vcuda-core", "tencent.com/vcuda-memory"
_BLOCK_MIB = 256
_EXTENDER = "gpufleet-gpu-admission"
_PORT = 3456
_LAST_CUDA = "11.5.1"
_FIRST_BROKEN_BRANCH = 530  # by its users' reports, which have nvidia-smi failing in pods from 510 on
_HOME = "/etc/gpu-manager"
_FOLDERS = {folder: f"{_HOME}/{folder}" for folder in ("vdriver", "vm", "checkpoint", "log")}
_INSTEAD = "Use gpu_class=mps, which enforces shares too, or time_slicing."
_SOURCE = "github.com/tkestack/gpu-manager at 8cd842e"


def _variant(context: NodeContext) -> str:
    """The plugin is told both in its flags, so nodes that differ in them need DaemonSets of their own."""
    return f"{context.runtime}-{context.cgroup_driver}"


def _misfits(context: NodeContext) -> list[FleetError]:
    found = []
    if context.cgroup_version != 1:
        found.append("GPU-Manager needs cgroup v1, and this host has v2.")
    old_cri = context.runtime == "containerd" and numbers(context.runtime_version) < (2,)
    if not old_cri and "dockershim" not in context.cri_socket:
        found.append(
            "GPU-Manager needs the CRI API v1alpha2, from dockershim or containerd 1.x, and this node's runtime is "
            f"{context.runtime} {context.runtime_version}".rstrip()
            + "."
        )
    cuda = context.settings["gpu_cuda_version"]
    if cuda and numbers(cuda) > numbers(_LAST_CUDA):
        found.append(f"GPU-Manager shares cards only up to CUDA {_LAST_CUDA}, and gpu_cuda_version is {cuda}.")
    if numbers(context.driver) >= (_FIRST_BROKEN_BRANCH,):
        found.append(
            f"GPU-Manager's libcuda fails from driver {_FIRST_BROKEN_BRANCH} on, and this is {context.driver}."
        )
    too_new = [card["model"] for card in context.cards if card["architecture"] in ("Ada", "Hopper", "Blackwell")]
    if too_new:
        found.append(f"GPU-Manager shares cards only up to CUDA {_LAST_CUDA}, which is too old for the {too_new[0]}.")
    if found or _variant(context) != "containerd-systemd":
        return [FleetError(text, _INSTEAD) for text in found]
    flaw = "upstream's does not find containerd's containers under the systemd cgroup driver"
    return limits.needs_image(
        context, "gpu_manager_plugin_image", workloads.name_of("gpu_manager", _variant(context)), flaw, _SOURCE
    )


def _plugin(context: NodeContext) -> Plugin:
    account, name = workloads.name_of("gpu_manager"), workloads.name_of("gpu_manager", _variant(context))
    socket = "/var/run/" + context.cri_socket.partition("/run/")[2]
    flags = f"--logtostderr=true --container-runtime-endpoint={socket} --cgroup-driver={context.cgroup_driver}"
    own = {**_FOLDERS, "log": "/var/log/gpu-manager"}
    read_only = manifests.mounts(cgroup="/sys/fs/cgroup", usr="/usr/local/host")
    container = {
        "name": "plugin",
        "image": context.image("gpu_manager_plugin_image", name),
        "env": [manifests.NODE_NAME, *manifests.variables(LOG_LEVEL=2, EXTRA_FLAGS=flags)],
        "securityContext": {"privileged": True},
        "volumeMounts": [
            *manifests.mounts(sockets=workloads.SOCKETS, run="/var/run", **own),
            *({**mount, "readOnly": True} for mount in read_only),
        ],
    }
    theirs = {"run": "/var/run", "cgroup": "/sys/fs/cgroup", "usr": "/usr"}
    volumes = [
        workloads.SOCKETS_VOLUME,
        *(manifests.host_path(volume, path) for volume, path in _FOLDERS.items()),
        *(manifests.host_path(volume, path, "Directory") for volume, path in theirs.items()),
    ]
    pod = {"serviceAccountName": account, "hostPID": True, "containers": [container], "volumes": volumes}
    selector = workloads.selector("gpu_manager", _variant(context))
    verbs = {"nodes": ["get", "update"], "pods": [*manifests.READ, "patch", "delete"], "pods/status": ["update"]}
    objects = [*manifests.access(account, NAMESPACE, verbs), workloads.plugin(context, name, selector, pod)]
    return Plugin([name], objects, labels=selector)


def _resources(settings: Settings, memory: list[int]) -> dict[str, int]:
    return {_CORE: 100 * len(memory), _MEMORY: sum(memory) // _BLOCK_MIB}


def _shares(pod: Data, node: Data) -> dict[int, int]:
    """A container that has whole cards may name no memory, which `status` then shows as none."""
    shares = Counter[int]()
    for position, container in enumerate(pod["spec"]["containers"]):
        cards = nodes.indexes(pod, f"tencent.com/predicate-gpu-idx-{position}")
        shares.update(dict.fromkeys(cards, nodes.limit(container, _MEMORY) // len(cards)))
    return dict(shares)


CLASS = NodeClass(
    name="gpu_manager",
    also_labelled={"nvidia-device-enable": "enable"},
    resources=_resources,
    registers=(_CORE, _MEMORY),
    plugin=_plugin,
    misfits=_misfits,
    ledger=Ledger(_MEMORY, ledgers.equal_cards(_MEMORY, _CORE, 100), _shares, lambda size: "x 256 MiB"),
    leftovers=Leftovers(labels=("gaia.tencent.com/gpu-model",), paths=tuple(_FOLDERS.values())),
    extender=Extender(
        _EXTENDER,
        _PORT,
        "/scheduler",
        _CORE,
        entry={"filterVerb": "predicates", "nodeCacheCapable": False},
        container=lambda context: {
            "image": context.image("gpu_manager_admission_image", _EXTENDER),
            "env": manifests.variables(LOG_LEVEL=2),
        },
        verbs={"nodes": ["list", "watch"], "pods": ["list", "watch", "patch"]},
    ),
    default_runtime="runc",
    last_driver_branch=470,
    needs_cri_v1alpha2=True,
    proof=Proof(
        lambda settings: {_CORE: 10, _MEMORY: PROOF_MIB // _BLOCK_MIB}, lambda settings, memory, request: PROOF_MIB
    ),
    pods_need_plugin=True,
    shares_contexts=True,
)
