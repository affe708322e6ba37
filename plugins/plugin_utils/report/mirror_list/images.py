"""The images of Kubernetes itself, those in manifests, and where upstream publishes each."""

import re
from collections.abc import Iterator

from ...kube import manifests, marks
from ...kube.manifests import NAMESPACE
from ...kube.snapshot import Snapshot
from ...layers.kubeadm import config as kubeadm
from ...layers.kubeadm import flannel
from ...model import pins, specs
from ...model.errors import FleetError
from ...model.settings import Settings
from ...model.values import Data, dig

_REGISTRY = "registry.k8s.io"
_STATIC = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")


def of_running_cluster(snapshot: Snapshot) -> list[str]:
    planes = [name for name, node in snapshot.nodes.items() if marks.is_control_plane(node)][:1]
    paths = [f"/api/v1/namespaces/{NAMESPACE}/pods/{name}-{node}" for node in planes for name in (*_STATIC, "etcd")]
    paths.append(f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/coredns")
    on_each = [snapshot.daemon_set(NAMESPACE, "kube-proxy"), snapshot.daemon_set(flannel.NAMESPACE, flannel.DAEMON_SET)]
    return list(manifests.images_in([dig(each, "spec") for each in (*map(snapshot.fetch, paths), *on_each)]))


def of_new_cluster(founder: Settings, version: str) -> Iterator[str]:
    """`founder` has the settings of the host that creates it."""
    config = kubeadm.cluster_configuration(founder, version)
    yield from (f"{config['imageRepository']}/{name}:v{version}" for name in (*_STATIC, "kube-proxy"))
    if founder["gpu_kubeadm_pod_network"] == "flannel":
        yield from manifests.images_in(flannel.objects(founder, config["networking"]["podSubnet"]))
    pinned: Data = next((each for each in pins.read()["kubernetes"] if each["version"] == version), {})
    for name, own in {"coredns": dig(config, "dns"), "etcd": dig(config, "etcd", "local")}.items():
        if name == "etcd" and dig(config, "etcd", "external"):
            continue
        if not dig(own, "imageTag") and name not in pinned:
            raise FleetError(
                f"Only kubeadm {version} itself knows its tags of CoreDNS and etcd.",
                "Run its `kubeadm config images list`, and give them in gpu_kubeadm_cluster_config as dns.imageTag "
                "and etcd.local.imageTag.",
            )
        repository = dig(own, "imageRepository") or config["imageRepository"]
        folder = "coredns/" if (name, repository) == ("coredns", _REGISTRY) else ""
        yield f"{repository}/{folder}{name}:{dig(own, 'imageTag') or pinned[name]}"


def _split(image: str) -> tuple[str, str, str]:
    """Into what leads to the name, the name, and its tag or digest."""
    folder, __, last = image.rpartition("/")
    name = re.split("[:@]", last)[0]
    return folder, name, last.removeprefix(name)


def upstream(image: str, given: Settings) -> str | None:
    """Return None for one that the user named."""
    if any(image == given[key] for key in given["named"] if key.endswith("_image")):
        return None
    defaults = [spec.get("default", "") for name, spec in specs.options().items() if name.endswith("_image")]
    place, name, tag = _split(image)
    # Two makers call theirs k8s-device-plugin, so one that is in a folder of the same name wins.
    known = sorted(map(_split, defaults), key=lambda each: each[0].rpartition("/")[2] == place.rpartition("/")[2])
    folders = {each: folder for folder, each, __ in known}
    folders |= {
        **dict.fromkeys((*_STATIC, "kube-proxy", "etcd", "pause"), _REGISTRY),
        "coredns": f"{_REGISTRY}/coredns",
    }
    if name in folders:
        return f"{folders[name]}/{name}{tag}"
    # What is left under the user's registry is a chart's.
    return (
        re.sub(f"^{re.escape(given['gpu_image_registry'])}/", "docker.io/", image)
        if given["gpu_image_registry"]
        else image
    )
