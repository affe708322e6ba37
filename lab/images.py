"""The images that a cluster needs before it has any GPU workload."""

from functools import partial
from pathlib import Path

from lab import debian, image_layers, layout, programs
from lab.cache import cached
from lab.oci import Store
from lab.system import link, run, write

ETCD_TAG = "3.5.16-0"
# Docker ends a sandbox with SIGTERM, which a first process ignores unless it has a handler.
# With -v, which kubeadm's trial Job gives, the real one ends at once.
PAUSE = ["/bin/sh", "-c", """[ "$0" = -v ] && exit; trap 'exit 0' TERM INT; sleep 2147483647 & wait"""]


def _tags(release: str) -> dict[str, str]:
    """Return the tag of each image that a release's kubeadm pulls."""
    kubeadm = programs.kubernetes(release) / "bin/kubeadm"
    names = run(kubeadm, "config", "images", "list", f"--kubernetes-version=v{release}").split()
    return dict(name.rpartition("/")[2].split(":") for name in names)


def _python_commands(root: Path) -> None:
    for name in ("python", "python3"):
        link(root / "usr/local/bin" / name, "/usr/bin/python3")


def _build(release: str, folder: Path) -> None:
    store, tags = Store(folder), _tags(release)
    scripted = image_layers.scripted(store)
    shell, iptables, python = scripted[:3]

    store.image(f"pause:{tags['pause']}", [shell], Entrypoint=PAUSE)
    etcd = store.layer(partial(image_layers.etcd, debian.etcd()))
    store.image(f"etcd:{tags['etcd'] if release in layout.OLD_KUBERNETES else ETCD_TAG}", [etcd], Cmd=["etcd"])
    # Some of these need the loader, which the shell layer has.
    for name in ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"):
        program = store.layer(partial(image_layers.program, programs.kubernetes(release) / "bin" / name))
        below = [shell, iptables] if name == "kube-proxy" else [shell]
        store.image(f"{name}:{tags[name]}", [*below, program], Cmd=[name])
    coredns = store.layer(partial(image_layers.program, programs.kubernetes() / "bin/coredns"))
    for name in ("coredns", "coredns/coredns"):
        store.image(f"{name}:{tags['coredns']}", [*scripted, coredns], Entrypoint=["/coredns"])
    if release == layout.KUBERNETES:
        store.image("library/debian:12.11-slim", [shell], Cmd=["sh"])
        commands = store.layer(_python_commands)
        store.image("library/python:3.12.11-slim-bookworm", [shell, iptables, python, commands], Cmd=["python3"])
        store.image("flannel-io/flannel:v0.29.0", scripted, Entrypoint=["/opt/bin/flanneld"])
        cni = store.layer(lambda root: write(root / "flannel", programs.launcher("flannel_cni"), 0o755))
        store.image("flannel-io/flannel-cni-plugin:v1.10.0-flannel1", [shell, cni], Cmd=["sh"])


def build(release: str = layout.KUBERNETES) -> Path:
    """Return a store with a release's images. The default release's also has flannel, Debian and Python."""
    inputs = (
        Path(__file__),
        *image_layers.inputs(),
        debian.etcd(),
        programs.kubernetes(),
        programs.kubernetes(release),
    )
    return cached(f"images-{release}", inputs, partial(_build, release))
