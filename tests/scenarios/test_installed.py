"""The collection as others get it: installed outside the checkout, with none of our ansible.cfg."""

import json
import os
import re
import shutil
import subprocess

import pytest

from lab import layout
from tests.package.building import build, galaxy
from tests.scenarios.harness.cluster import example_runs
from tests.scenarios.harness.hosts import ROOT, SETTINGS, checkout, lab

pytestmark = pytest.mark.long

HOSTS = ("cp1", "gpu1", "gpu2", "share1", "volc1")
CLASSES = {"gpu1": "exclusive", "gpu2": "mps", "share1": "gpushare", "volc1": "volcano"}


def install(fleet, source, name):
    """Have the fleet's runs start in a folder of their own, with only that collection."""
    env = {"ANSIBLE_COLLECTIONS_PATH": str(fleet.folder / name)}
    galaxy("install", source, "--no-deps", "-p", fleet.folder / name, env={**os.environ, **env})
    fleet.cwd, fleet.environment, fleet.default_playbook = fleet.folder, env, "gpufleet.k8s.site"
    root = fleet.folder / name / "ansible_collections/gpufleet/k8s"
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.suffix in (".py", ".yml")}


def mirror_list(fleet):
    path = fleet.folder / "list.json"
    fleet.changes_nothing(HOSTS, playbook="gpufleet.k8s.mirror_list", gpu_mirror_list_json=str(path))
    return json.loads(path.read_text())


def test_the_tarball_builds_the_demo_and_fetches_only_what_it_listed(fleet):
    install(fleet, build(fleet.folder), "from-tarball")
    shutil.copy(ROOT / "inventories/lab/hosts", fleet.folder / "hosts.ini")
    listed = mirror_list(fleet)
    output = fleet.succeeds().output
    assert len(re.findall("^skipping", output, re.M)) < 20
    assert tuple(re.findall(r"^(\w+) .* Ready$", output, re.M)) == HOSTS
    log = (layout.RUN / "mirror.log").read_text()  # before the examples, whose image the product does not need
    for node, node_class in CLASSES.items():
        example_runs(node_class, node)

    pulled = {
        f"{SETTINGS['gpu_image_registry']}/{n}:{t}" for n, t in re.findall(r"/v2/(\S+)/manifests/([\w.-]+) ", log)
    }
    assert pulled == {image["source"] for image in listed["images"]}
    places = [each["source"] for each in listed["files"] + listed["charts"]]
    places += [each["source"].partition("$")[0] for entry in listed["packages"] for each in entry["repositories"]]
    fetched = {f"http://{layout.CONTROLLER}:8780{path}" for path in re.findall(r"GET (/(?!v2|debian|headers)\S+)", log)}
    assert len(fetched) > 10
    assert not [url for url in fetched if not url.startswith(tuple(places))]

    afterwards = mirror_list(fleet)
    assert [afterwards[kind] for kind in ("files", "images")] == [listed[kind] for kind in ("files", "images")]


def test_a_git_url_gives_the_same_and_builds_a_cluster_too(fleet):
    repository = checkout(fleet.folder / "repository")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        subprocess.run(["git", *words], cwd=repository, check=True, capture_output=True)
    packed = install(fleet, next(fleet.folder.glob("*.tar.gz")), "from-tarball")
    assert install(fleet, f"git+file://{repository}", "from-git") == packed
    lab("down")
    lab("up", "cp1", "gpu1")
    fleet.inventory("cp1", "gpu1 gpu_class=exclusive gpu_replica=2").succeeds().says("Did you mean gpu_replicas?")
    example_runs("exclusive", "gpu1")
