"""For molecule: `remember HOST...` notes the hosts' state, and `compare HOST...` fails if a run has changed it."""

import json
import os
import sys
from pathlib import Path

from tests.scenarios.harness.hosts import fingerprint, module_calls

if __name__ == "__main__":
    verb, *hosts = sys.argv[1:]
    memory = Path(os.environ["MOLECULE_EPHEMERAL_DIRECTORY"]) / "witness.json"
    now = {"state": fingerprint(*hosts), "calls": {host: module_calls(host) for host in hosts}}
    if verb == "remember":
        memory.write_text(json.dumps(now))
    else:
        before = json.loads(memory.read_text())
        for host in hosts:
            differences = set(before["state"][host]) ^ set(now["state"][host])
            assert not differences, f"{host} changed: {sorted(differences)[:20]}"
            calls = now["calls"][host] - before["calls"][host]
            assert 1 <= calls <= 3, f"{host} had {calls} module calls"
            print(f"{host}: no file changed, no service restarted, {calls} module call(s)")
