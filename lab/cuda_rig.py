"""The lab's libcuda on the controller, for tests that need no host. It takes a C compiler, and no root."""

import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lab import hosts, layout
from lab.standins import nvml, payload, usage
from lab.system import run, write

DRIVER = """\
#!/bin/sh
exec "{python}" -ISB -c 'import json, os, sys; sys.path.append(sys.argv[1]); from lab.standins import cuda_calls
with open(os.environ["LAB_CUDA_VIEW"]) as file: cuda_calls.serve(json.load(file))' "{checkout}"
"""


class Rig:
    """The library, compiled into a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        write(folder / "cuda-driver", DRIVER.format(python=sys.executable, checkout=layout.CHECKOUT), 0o755)
        source = str(layout.SOURCE / "standins/libcuda.c")
        flags = payload.compiler("libcuda.so.1", source, str(folder / "libcuda.so.1"))[1:]
        run("cc", *flags, f'-DDRIVER="{folder}/cuda-driver"')

    def view(self, host: str = "gpu1", faults: Sequence[str] = (), **changes: Any) -> dict[str, Any]:
        """Return the state of a host of hosts.yml whose driver works and whose cards are idle, but for the changes."""
        cards, folder = hosts.declared()[host].cards, Path(tempfile.mkdtemp(dir=self.folder))
        usage.prepare(folder, [card["slot"] for card in cards])
        healthy = {"module": "580.178.04", "library": "580.178.04", "uvm": True, "usage": str(folder), "cards": cards}
        return nvml.with_faults(healthy | changes, faults, cards[-1]["slot"] if cards else "")

    def variables(self, view: dict[str, Any]) -> dict[str, str]:
        """Return the variables with which a new process loads the library and finds that state."""
        file = Path(view["usage"], "view.json")
        file.write_text(json.dumps(view))
        return {"LD_LIBRARY_PATH": str(self.folder), "LAB_CUDA_VIEW": str(file)}
