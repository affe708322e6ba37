"""What `dockerd --validate` says of each merged daemon.json."""

import re

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime import docker
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_runtime.wanted import Wanted

from tests.judges import programs
from tests.unit.layers.container_runtime.docker_shapes import BINARY, CONFLICTS, LEFT_TO_DOCKERD, MERGED, PATH, REFUSED

WANTED = Wanted(nvidia_binary=BINARY, nvidia_default=True)
# --validate passes these. The last fails only when the daemon starts.
OUR_OWN_RULES = ("another default", "utf-16", "runtime named runc")


@pytest.fixture(params=["trixie", "sid"])
def validate(request, tmp_path):
    dockerd = programs.program(request.param, "usr/sbin/dockerd")

    def verdict(text, *flags):
        (tmp_path / "daemon.json").write_bytes(text.encode(errors="surrogateescape"))
        return dockerd("--validate", "--config-file", tmp_path / "daemon.json", *flags)

    return verdict


def merged(text, flags=()):
    return docker.merge({"text": text}, PATH, WANTED, list(flags)).text


@pytest.mark.parametrize("text", MERGED.values(), ids=MERGED)
def test_merged_file_is_valid(validate, text):
    done = validate(merged(text))
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(("text", "cause"), LEFT_TO_DOCKERD.values(), ids=LEFT_TO_DOCKERD)
def test_dockerd_names_what_we_leave_to_it(validate, text, cause):
    done = validate(merged(text))
    assert done.returncode
    assert re.search(cause, done.stderr)


@pytest.mark.parametrize("name", [name for name in REFUSED if name not in OUR_OWN_RULES])
def test_dockerd_rejects_what_we_refuse(validate, name):
    assert validate("{}").returncode == 0
    assert validate(REFUSED[name][0]).returncode


@pytest.mark.parametrize(("text", "flags", "key"), CONFLICTS)
def test_option_in_both_places_is_fatal(validate, text, flags, key):
    assert f"both as a flag and in the configuration file: {key}" in validate(text, *flags).stderr


@pytest.mark.parametrize(
    "flags", [["--add-runtime", f"nvidia={BINARY}"], ["--add-runtime=kata=/opt/kata"], ["--default-runtime=nvidia"]]
)
def test_merged_file_agrees_with_the_flags(validate, flags):
    done = validate(merged("", flags), *flags)
    assert done.returncode == 0, done.stderr
