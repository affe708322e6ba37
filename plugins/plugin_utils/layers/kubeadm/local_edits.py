"""kubeadm writes the static pods and kubelet's config anew from its ConfigMaps. This finds what that would lose."""

from collections.abc import Iterator

from ....module_utils import etcd
from ....module_utils.facts.kubelet_settings import KUBEADM_CONFIG
from ...formats.yaml_text import Document
from ...model.errors import FleetError
from ...model.facts import StaticPods, UserFile
from ...model.values import Data, dig

_KUBEADMS_OWN = ("apiVersion", "kind", "containerRuntimeEndpoint")  # which it keeps for each host by itself
_UNSET: tuple[object, ...] = (None, "0s")  # as Go writes out a duration that nobody has set
_ETCD_FLAGS = (
    *("--name", "--data-dir", "--advertise-client-urls", "--initial-", "--listen-client-", "--listen-peer-", "--peer-"),
    *("--cert-file", "--key-file", "--client-cert-auth", "--trusted-ca-file", "--snapshot-count=10000"),
    *("--listen-metrics-urls=http://127.0.0.1:", "--listen-metrics-urls=http://[::1]:"),
    "--feature-gates=InitialCorruptCheck=true",
    *("--experimental-initial-corrupt-check", "--experimental-watch-progress-notify-", "--watch-progress-notify-"),
)


def _beyond(own: Data, shared: Data) -> Data:
    found = {}
    for key, value in own.items():
        if isinstance(value, dict):
            if inner := _beyond(value, shared[key] if isinstance(shared.get(key), dict) else {}):
                found[key] = inner
        elif value != shared.get(key) and value not in _UNSET:
            found[key] = value
    return found


def of_kubelet(file: UserFile, shared: Data) -> Data:
    """Return the settings in which a host differs from the ConfigMap, as a merge patch."""
    own = Document(file, KUBEADM_CONFIG).data
    return _beyond({key: value for key, value in own.items() if key not in _KUBEADMS_OWN}, shared)


def of_static_pods(found: StaticPods, config: Data) -> Iterator[FleetError]:
    if found["error"]:
        yield FleetError(f"kubeadm upgrade diff fails here: {found['error']}", "Mend that.")
    edits, local = dict(found["edits"]), dig(config, "etcd", "local", default={})
    arguments = local.get("extraArgs") or []
    stored = [f"--{each['name'] if isinstance(each, dict) else each}" for each in arguments]
    flags = [each.partition("=")[0] for each in found["etcd_flags"] if not each.startswith(_ETCD_FLAGS)]
    if added := [each for each in flags if each not in stored]:
        edits[etcd.MANIFEST] = added
    for path, names in edits.items():
        yield FleetError(
            f"{path} differs from the ConfigMap kube-system/kubeadm-config, so the upgrade would undo: "
            f"{', '.join(names)}.",
            "Put that into extraArgs or extraVolumes there, or into a patch in the folder gpu_kubeadm_patches.",
        )


def require_same_etcd_data(found: StaticPods, config: Data) -> None:
    """A restore is often made into another folder, and kubeadm would start etcd on the old data."""
    folder = str(dig(config, "etcd", "local", "dataDir", default="/var/lib/etcd")).rstrip("/")
    own = [each.rstrip("/") for each in found["etcd_folders"]]
    if own and own.count(folder) < 2:  # as the flag, and as the volume
        raise FleetError(
            f"etcd does not keep its data in {folder}, where the upgrade would have it look.",
            "Set etcd.local.dataDir in the ConfigMap kube-system/kubeadm-config to the folder that it uses.",
        )
