"""The public filters, called directly and from a real playbook."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from ansible.errors import AnsibleFilterError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.formats import toml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime.filters import (
    containerd_config,
    docker_config,
)

from tests.unit.layers.container_runtime import docker_shapes
from tests.unit.layers.container_runtime.containerd_shapes import DEBIAN, DUMP, IMPORTS, KATA, SECRET, SHAPES, V2, V3

COLLECTIONS = Path(__file__).resolve().parents[4] / "collections"


def section(text, table=V2):
    return toml.load(text, "result")["plugins"][table]["containerd"]


@pytest.mark.parametrize(("default", "expected"), [(True, "nvidia"), ("yes", "nvidia"), (False, None), ("false", None)])
def test_default(default, expected):
    assert json.loads(docker_config("", default)).get("default-runtime") == expected
    assert section(containerd_config("", default)).get("default_runtime_name") == expected


@pytest.mark.parametrize("merge", [docker_config, containerd_config])
@pytest.mark.parametrize("default", [True, False])
def test_finished_text_comes_back_as_it_is(merge, default):
    text = "\ufeff" + merge("").replace("\n", "\r\n") + "  "
    assert merge(text, default=default) == text


@pytest.mark.parametrize(("asked", "expected"), [(True, True), ("false", False), (None, True)])
def test_systemd_cgroup(asked, expected):
    runtimes = section(containerd_config(SHAPES["only runc options"].text, systemd_cgroup=asked))["runtimes"]
    assert [runtime["options"]["SystemdCgroup"] for runtime in runtimes.values()] == [expected, expected]


@pytest.mark.parametrize(("name", "table"), [("v1", "cri"), ("docker stub", V2), ("v3", V3), ("v4", V3)])
def test_config_version_is_the_files_own(name, table):
    assert section(containerd_config(SHAPES[name].text), table)["default_runtime_name"] == "nvidia"


def test_containerd_version_is_checked_against_the_file():
    with pytest.raises(AnsibleFilterError, match=r"only from 2\.0 on, but this is 1\.7\.24"):
        containerd_config(SHAPES["v3"].text, containerd_version="v1.7.24")


@pytest.mark.parametrize(("merge", "text"), [(docker_config, docker_shapes.ANOTHER_DEFAULT), (containerd_config, KATA)])
def test_consent_has_the_filters_own_name(merge, text):
    with pytest.raises(AnsibleFilterError, match="set replace_default=true"):
        merge(text)
    assert '"/opt/mine"' in merge(text, replace_default=True, binary="/opt/mine")


@pytest.mark.parametrize("merge", [docker_config, containerd_config])
@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        (None, {}, "is none, not text"),
        ({"password": SECRET}, {}, "is a mapping, not text"),
        (b"", {}, "of type bytes"),
        ("", {"default": "perhaps"}, "default is 'perhaps'"),
        ("", {"binary": ""}, "binary is not the path"),
        (" " * (2 << 20), {}, "larger than 1 MiB"),
    ],
    ids=["none", "mapping", "bytes", "switch", "binary", "large"],
)
def test_bad_input(merge, text, arguments, cause):
    with pytest.raises(AnsibleFilterError, match=cause) as caught:
        merge(text, **arguments)
    assert SECRET not in str(caught.value)


def test_playbook(tmp_path):
    """Files go from lookup through filter to copy, and templates in them are not expanded."""
    log_tag = '{"log-opts": {"tag": "{{.Name}}"}}\n'
    cases = {
        "usual.json": (docker_shapes.USUAL, "docker_config(default=true)"),
        "tag.json": (log_tag, "docker_config"),
        "empty.json": ("", "docker_config(false)"),
        "dump.toml": (DUMP, "containerd_config(default=true, systemd_cgroup=true)"),
        "imports.toml": (IMPORTS + DEBIAN, "containerd_config"),
        "broken.json": (docker_shapes.REFUSED["trailing comma"][0], "docker_config"),
        "broken.toml": (SHAPES["open string"].text, "containerd_config"),
    }
    tasks = []
    for name, (text, call) in cases.items():
        (tmp_path / name).write_text(text)
        content = f"{{{{ lookup('file', '{tmp_path / name}', rstrip=false) | gpufleet.k8s.{call} }}}}"
        tasks.append({"copy": {"dest": f"{tmp_path / name}.out", "content": content}, "ignore_errors": True})
    play = {"hosts": "localhost", "gather_facts": False, "tasks": tasks}
    (tmp_path / "play.yml").write_text(yaml.safe_dump([play]))
    done = subprocess.run(
        [sys.executable, "-m", "ansible", "playbook", "-v", "play.yml"],
        cwd=tmp_path,
        env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS)},
        input="",
        capture_output=True,
        text=True,
        check=False,
    )
    output = " ".join((done.stdout + done.stderr).split())
    assert {path.stem: path.read_text() for path in tmp_path.glob("*.out")} == {
        "usual.json": docker_config(docker_shapes.USUAL),
        "tag.json": docker_config(log_tag),
        "empty.json": docker_config("", default=False),
        "dump.toml": containerd_config(DUMP),
        "imports.toml": containerd_config(IMPORTS + DEBIAN),
    }, output
    assert "docker_config: daemon.json is not valid JSON: a trailing comma (at line 2" in output
    assert "containerd_config: config.toml is not valid TOML" in output
    assert "config.toml has imports, which were not read" in output
    assert SECRET not in output
