"""Whole servers, as people have them, each with the whole plan that would make it a cluster of one node."""

from pathlib import Path

import pytest
import yaml

from tests.unit.clusters import founding
from tests.unit.server import Server

FILES = sorted((Path(__file__).parents[1] / "servers").glob("*.yml"))


def observed(folder, description):
    server = Server(folder, description["os_release"], description["kernel"], description.get("machine", "x86_64"))
    server.write(description.get("files", {})).lacking(*description.get("missing_modules", []))
    server.packages |= description.get("packages", {})
    server.units |= {name: {} for name in description.get("units", [])}
    server.commands |= dict.fromkeys(description["programs"], "")
    for device in description["pci"]:
        server.pci(**device)
    for part in description.keys() & {"driver", "toolkit", "containerd"}:
        getattr(server, f"with_{part}")(**description[part])
    return server.observe(control_plane=True, gpu_class="exclusive", **description.get("variables", {}))


def summary(plan):
    works = plan["needs_packages"]
    found = {
        "refusals": plan["refusals"],
        "steps": [step["text"] for step in plan["steps"]],
        "notes": plan["notes"],
        "installer_flags": plan["nvidia_driver"].get("flags"),
        "packages": sorted({name for work in works for name in [*work["install"], *work["optional"]]}),
        "repositories": sorted({uri for work in works for each in work["repositories"] for uri in each["uris"]}),
    }
    return {key: value for key, value in found.items() if value}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_whole_plan(path, tmp_path, monkeypatch):
    monkeypatch.setattr("ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.pins.ended", lambda *anything: "")
    description = yaml.safe_load(path.read_text())
    assert summary(founding(observed(tmp_path, description))) == description["plan"]
