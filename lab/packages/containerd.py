"""Docker's package of containerd 2 and runc, around Debian's builds of them."""

import re

from lab import debian
from lab.packages import Files, Package
from lab.system import run


def package(*, rpm: bool) -> Package:
    """Return containerd.io, which comes with CRI off. Only the deb starts it."""
    tree, unit = debian.containerd_2(), "usr/lib/systemd/system/containerd.service"
    version = re.findall(r"\s(\d+\.\d+\.\d+)", run(tree / "usr/bin/containerd", "--version"))[0]
    files: Files = {
        **{f"usr/bin/{name}": tree / "usr/bin" / name for name in ("containerd", "containerd-shim-runc-v2", "ctr")},
        "usr/bin/runc": debian.runc() / "usr/sbin/runc",
        unit: (tree / unit).read_text(),
        "etc/containerd/config.toml": 'disabled_plugins = ["cri"]\n\n#root = "/var/lib/containerd"\n',
    }
    return Package(
        "containerd.io",
        f"{version}-1.el9" if rpm else f"{version}-1~debian.12~bookworm",
        "container-selinux, libseccomp, systemd" if rpm else "libc6, libseccomp2",
        files,
        postinst="systemctl daemon-reload" + ("" if rpm else "\nsystemctl enable --now containerd"),
        provides="containerd, runc",
        conflicts="containerd, runc",
    )
