"""NVIDIA's container toolkit."""

import json

from lab import programs
from lab.packages import Files, Package

RELEASES = ("1.20.2", "1.20.0", "1.19.1")
DAEMON_JSON = {"runtimes": {"nvidia": {"path": "nvidia-container-runtime", "runtimeArgs": []}}}


def _release(release: str) -> list[Package]:
    version = f"{release}-1"
    base: Files = {
        "usr/bin/nvidia-container-runtime": programs.launcher("runtime"),
        "usr/bin/nvidia-ctk": programs.launcher("toolkit", "ctk"),
        "usr/share/nvidia-container-toolkit/version": release,
    }
    return [
        Package("libnvidia-container1", version, files={"usr/share/libnvidia-container/version": release}),
        Package(
            "libnvidia-container-tools",
            version,
            f"libnvidia-container1 (>= {version})",
            {"usr/bin/nvidia-container-cli": programs.launcher("toolkit", "cli")},
        ),
        # As upstream, no package owns config.toml: it is generated if it is missing.
        Package("nvidia-container-toolkit-base", version, files=base, postinst="/usr/bin/nvidia-ctk config --in-place"),
        Package(
            "nvidia-container-toolkit",
            version,
            f"nvidia-container-toolkit-base (= {version}), libnvidia-container-tools (= {version})",
        ),
    ]


def packages() -> list[Package]:
    """Return the four packages of every release."""
    return [package for release in RELEASES for package in _release(release)]


def nvidia_docker2() -> Package:
    """Return the toolkit's forerunner, which owns Docker's configuration file."""
    return Package(
        "nvidia-docker2",
        "2.13.0-1",
        "nvidia-container-toolkit (>= 1.13.0-1), docker-ce | docker-ee | docker.io (>= 18.06.0)",
        {"etc/docker/daemon.json": json.dumps(DAEMON_JSON, indent=4) + "\n"},
    )
