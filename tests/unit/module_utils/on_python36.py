"""Compiles the host code, and runs it on the fake root given as the argument. Valid on Python 3.6."""

import json
import sys
from pathlib import Path

from plugins.module_utils import container, kubeadm, service_file
from plugins.module_utils.facts import everything
from plugins.module_utils.machine import Machine
from plugins.module_utils.packages import manager

CONFIG = "/etc/containerd/config.toml"


def main(root):
    sources = [path for folder in ("modules", "module_utils") for path in Path("plugins", folder).rglob("*.py")]
    for path in sources:
        compile(path.read_bytes(), str(path), "exec")
    machine = Machine(root, root + "/bin")
    service = service_file.Service("containerd", ["containerd", "%s"], str, 10)
    service_file.change(
        machine, [service_file.Edit(CONFIG, "# caf\u00e9\n", machine.user_file(CONFIG)["sha256"])], service
    )
    kubeadm.init(machine, "config", "a.b", 10)
    found = everything.facts(machine, 10, None, {"signing_key": CONFIG, "signing_certificate": CONFIG})
    query = {
        "names": ["dkms"],
        "install": ["dkms"],
        "optional": ["dkms"],
        "remove": ["a"],
        "repositories": [],
        "disable": {},
    }
    work = {"install": ["dkms"], "hold": ["dkms"], "hold_version": "1", "keep_files": [CONFIG], "still_wanted": []}
    for name in ("apt", "dnf"):
        found[name] = manager.offers(machine, dict(query, manager=name))
        manager.apply(machine, dict(query, manager=name, adopted=[], new=["a"], **work))
    proofs = [
        {"runtime": name, "image": "a", "binary": "b", "program": [], "in_service": True}
        for name in ("docker", "containerd", "cri-o", "none")
    ]
    return {
        "python": sys.version_info[:2],
        "compiled": len(sources),
        "proofs": [container.prove(machine, proof, 10)["output"] for proof in proofs],
        **found,
        **everything.secrets(machine, found, {"keys": True}),
    }


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1])))
