"""The container toolkit's config.toml."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.formats import toml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_toolkit import config as toolkit
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

PATH = "/etc/nvidia-container-runtime/config.toml"
VARIABLE = "accept-nvidia-visible-devices-envvar-when-unprivileged"
MOUNTS = "accept-nvidia-visible-devices-as-volume-mounts"
STOCK = f"""#{MOUNTS} = false
#{VARIABLE} = true
disable-require = false

[nvidia-container-cli]
#debug = "/var/log/nvidia-container-toolkit.log"
ldconfig = "@/sbin/ldconfig"
"""
SHAPES = {
    "missing": "",
    "stock": STOCK,
    "stated": STOCK.replace("#accept", "accept"),
    "only tables": STOCK.replace("disable-require = false\n", ""),
    "appended to the last table": f"{STOCK}{VARIABLE} = false\n{MOUNTS} = true\n",
    "crlf": STOCK.replace("\n", "\r\n"),
}


def annotations(prefixes):
    return {"nvidia-container-runtime": {"modes": {"cdi": {"annotation-prefixes": prefixes}}}}


@pytest.mark.parametrize("text", SHAPES.values(), ids=SHAPES)
def test_isolation_sets_two_top_level_keys_once_and_no_annotations(text):
    result = toolkit.merge({"text": text}, PATH, isolate=True)
    assert toml.load(result.text, PATH) == toml.load(text, PATH) | {VARIABLE: False, MOUNTS: True, **annotations([])}
    assert result.text.count("#") == text.count("#")
    assert not toolkit.is_isolated({"text": text}, PATH)
    assert toolkit.is_isolated({"text": result.text}, PATH)
    assert toolkit.merge({"text": result.text}, PATH, isolate=True).changes == []


@pytest.mark.parametrize("text", SHAPES.values(), ids=SHAPES)
def test_defaults_are_not_written_out(text):
    assert toolkit.merge({"text": text}, PATH, isolate=False).text == text


def test_isolation_is_undone():
    text = SHAPES["stated"] + '[nvidia-container-runtime.modes.cdi]\nannotation-prefixes = ["cdi.k8s.io/"]\n'
    isolated = toolkit.merge({"text": text}, PATH, isolate=True).text
    assert toolkit.merge({"text": isolated}, PATH, isolate=False).text == text


@pytest.mark.parametrize(("variable", "mounts"), [("false", "false"), ("0", "1"), ('"false"', '"true"')])
def test_anything_short_of_both_switches_is_no_isolation(variable, mounts):
    assert not toolkit.is_isolated({"text": f"{VARIABLE} = {variable}\n{MOUNTS} = {mounts}\n"}, PATH)


def test_broken_file_is_refused():
    with pytest.raises(FleetError, match=f"{PATH} is not valid TOML.*line 1"):
        toolkit.merge({"text": "[cli\n"}, PATH, isolate=True)
