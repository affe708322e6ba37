"""What the controller lacks is named once, with one command."""

import importlib.metadata
import shlex
import sys

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model import controller
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tools.collection import ROOT


@pytest.fixture
def installed(monkeypatch):
    versions = {}

    def version(name):
        if name not in versions:
            raise importlib.metadata.PackageNotFoundError(name)
        return versions[name]

    monkeypatch.setattr(importlib.metadata, "version", version)
    monkeypatch.setitem(sys.modules, "ansible_collections.kubernetes.core", None)
    return versions


def test_all_that_is_missing_or_too_old_is_in_one_command(installed):
    installed["kubernetes"] = "22.6.0"
    with pytest.raises(FleetError) as caught:
        controller.require(cluster=True)
    found, remedy = str(caught.value).splitlines()
    assert all(name in found for name in (">=28.1.0", "tomlkit>=", "the collection kubernetes.core"))
    words = shlex.split(remedy)
    assert words[1:6] == [sys.executable, "-m", "pip", "install", "kubernetes!=34.1.0,!=35.0.0,!=36.0.0,>=28.1.0"]
    versions = yaml.safe_load((ROOT / "galaxy.yml").read_text())["dependencies"]["kubernetes.core"]
    assert words[7:] == ["&&", "ansible-galaxy", "collection", "install", f"kubernetes.core:{versions}"]


def test_the_host_layer_needs_nothing_of_kubernetes(installed):
    with pytest.raises(FleetError, match=r"lacks tomlkit\S* in Ansible's Python.\n"):
        controller.require(cluster=False)
    installed["tomlkit"] = "1.0.0rc1"
    assert controller.require(cluster=False) is None


@pytest.mark.parametrize("version", ["34.1.0", "35.0.0", "36.0.0"])
def test_a_client_that_loses_the_token_or_no_proxy_is_refused(installed, version):
    installed["kubernetes"] = version
    with pytest.raises(FleetError, match=f"!={version}"):
        controller.require(cluster=True)


def test_the_host_layer_needs_community_general_as_galaxy_declares_it(installed, monkeypatch):
    installed["tomlkit"] = "1.0.0"
    monkeypatch.setitem(sys.modules, "ansible_collections.community.general", None)
    versions = yaml.safe_load((ROOT / "galaxy.yml").read_text())["dependencies"]["community.general"]
    with pytest.raises(FleetError, match=f"ansible-galaxy collection install 'community.general:{versions}'$"):
        controller.require(cluster=False)
