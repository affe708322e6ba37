"""Where the lab keeps its files, and the addresses it uses."""

import os
from pathlib import Path

NAME = "gpufleet-lab"
SOURCE = Path(__file__).resolve().parent
CHECKOUT = SOURCE.parent
LOCAL = CHECKOUT / ".lab"
RUN = Path("/run") / NAME
STATE = Path("/var/lib") / NAME
WWW = RUN / "www"
SSH_CONFIG = RUN / "ssh_config"
HELM = RUN / "helm"

SUBNET = "10.213.77.0/24"
CONTROLLER = "10.213.77.1"
# Nothing answers here. Hosts get a default route, as servers have, and whatever takes it fails within seconds.
GATEWAY = "10.213.77.254"
MIRROR_PORT = 8780
REGISTRY_PORT = 8743
PROXY_PORT = 8728
API_PORT = 6443
# Only the proxy knows these names for the controller.
PROXIED_NAMES = ("mirror.lab.test", "registry.lab.test")
MIRROR = f"http://{CONTROLLER}:{MIRROR_PORT}"
LOGIN = "lab"

KUBERNETES = "1.34.3"
PREVIOUS_KUBERNETES = "1.33.4"
OLD_KUBERNETES = ("1.18.8", "1.23.6")
KERNEL = "6.1.0-1-lab"
OLD_KERNEL = "3.10.0-1160.el7.x86_64"
EL_KERNEL = "5.14.0-570.17.1.el9_6.x86_64"
# Relative to the root of a host or an image.
STANDINS = "usr/lib/gpufleet-lab"
PYTHON = f"{STANDINS}/python"


def cache_dir() -> Path:
    """Return the calling user's cache folder."""
    if os.geteuid() == 0:
        return Path("/var/cache") / NAME
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / NAME
