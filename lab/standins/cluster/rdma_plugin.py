"""The RDMA shared device plugin: each pod that asks gets every adapter's devices."""

import json
import re
import sys
from pathlib import Path

from lab.standins.cluster import kubelet, process

CONFIG = Path("/k8s-rdma-shared-dev-plugin/config.json")
DEVICES = Path("/dev/infiniband")


def main(words: list[str]) -> None:
    """Offer each configured resource. Without all three kinds of device, it has a count of 0."""
    process.exit_on_sigterm()
    flags = process.given(words, {"config-file": str(CONFIG), "use-cdi": False})
    process.refuse_unsimulated(flags, "use-cdi")
    files = sorted(DEVICES.glob("*"))
    whole = all(any(kind in each.name for each in files) for kind in ("rdma_cm", "umad", "uverbs"))

    def allocate(containers: list[list[str]]) -> list[kubelet.Grant]:
        return [kubelet.Grant(devices=list(map(str, files))) for __ in containers]

    plugins = []
    for entry in json.loads(Path(flags.get("config-file", CONFIG)).read_text())["configList"]:
        name, selectors = entry["resourceName"], entry.get("selectors", {})
        if not re.fullmatch(r"\w+", name, re.ASCII) or not any(selectors.values()):
            sys.exit(f"Exiting.. one or more invalid configuration(s) given: {name}")
        count = entry["rdmaHcaMax"] if whole and "15b3" in selectors.get("vendors", ["15b3"]) else 0
        resource = f"{entry.get('resourcePrefix', 'rdma')}/{name}"
        plugins.append(kubelet.Plugin(resource, f"{name}.sock", list(map(str, range(count))), allocate))
    kubelet.serve(*plugins)
