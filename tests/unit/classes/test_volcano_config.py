"""The sharing switch in volcano-scheduler.conf."""

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes import volcano_config
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

ACTIONS = "actions: enqueue,allocate\n"
ONE_TIER = ACTIONS + "tiers:\n    -   plugins:\n        -   name: gang\n        -   name: predicates   # ours\n"
SHAPES = {
    "one tier": ONE_TIER,
    "first of two tiers": ONE_TIER + "    -   plugins: [{name: drf, enablePreemptable: false}]\n",
    "more sections": ONE_TIER + "configurations:\n- name: enqueue\n  arguments: {a: 1.20}\nmetrics:\n  tls: on",
    "no predicates": ACTIONS + "tiers:\n- plugins:\n  - name: deviceshare\n    arguments:\n",
    "no tiers": 'actions: "allocate, backfill"',
    "json": '{"actions": "allocate", "tiers": [{"plugins": [{"name": "predicates"}]}]}',
}


def merge(text, version="1.15.1", mode="share"):
    return volcano_config.merge(text, "conf", version, mode)


def plugins(text):
    return {item["name"]: item.get("arguments") for tier in yaml.safe_load(text)["tiers"] for item in tier["plugins"]}


@pytest.mark.parametrize("text", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize(
    ("version", "mode", "plugin", "key"),
    [
        ("1.0.0", "share", "predicates", "predicate.GPUSharingEnable"),
        ("v1.8.2", "vgpu", "predicates", "predicate.VGPUEnable"),
        ("1.9.0", "share", "deviceshare", "deviceshare.GPUSharingEnable"),
        ("1.15.1", "vgpu", "deviceshare", "deviceshare.VGPUEnable"),
    ],
)
def test_shapes(text, version, mode, plugin, key):
    merged = merge(text, version, mode).text
    assert plugins(merged)[plugin] == {key: True}
    assert "predicates" in plugins(merged)
    assert {**yaml.safe_load(merged), "tiers": 0} == {**yaml.safe_load(text), "tiers": 0}
    letters = iter(merged)
    assert all(letter in letters for letter in text)
    assert (merge(merged, version, mode).text, volcano_config.switched_on(merged, "conf", version)) == (merged, [mode])
    assert plugins(merge(merged, version, "disabled").text)[plugin] == {key: False}
    assert merge(text, version, "disabled").text == text


def test_empty_text_gives_that_versions_default():
    names = "priority gang conformance overcommit drf predicates proportion nodeorder binpack deviceshare"
    assert " ".join(plugins(merge("").text)) == names
    assert "overcommit" not in merge("", "1.3.0").text


def test_switches_that_would_kill_the_scheduler_are_turned_off():
    done = merge(merge("", mode="vgpu").text + "      deviceshare.GPUNumberEnable: true\n")
    assert (volcano_config.switched_on(done.text, "conf", "1.15.1"), len(done.notes)) == (["share"], 2)
    assert plugins(done.text)["deviceshare"]["deviceshare.VGPUEnable"] is False


def test_quoted_true_becomes_a_boolean():
    text = merge("").text
    assert merge(text.replace("Enable: true", 'Enable: "true"')).text == text


def test_key_of_another_version_is_reported():
    done = merge(merge("", "1.8.2").text)
    assert done.notes == ["In conf, predicate.GPUSharingEnable has no effect on Volcano 1.15.1. It was kept."]


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("", {"mode": "on"}, "not a mode"),
        ("", {"version": "latest"}, "not a Volcano version"),
        ("", {"version": "1.7.0", "mode": "vgpu"}, "has no vGPU"),
        ("actions: allocate, backfil", {}, "'backfil', which Volcano does not know"),
        ("actions: enqueue", {}, "lacks allocate"),
        ("actions: [allocate]", {}, "actions is not a string"),
        (ACTIONS + "tiers: [{plugins: [gang]}]", {}, r"tiers\[0\]\.plugins\[0\] is not a mapping"),
        (ONE_TIER + "            enablePredicate: false\n", {}, "enablePredicate: false"),
        (ACTIONS + "tiers:\n\t- a", {}, "not valid YAML.*line 3"),
    ],
)
def test_refusals(text, arguments, cause):
    with pytest.raises(FleetError, match=cause):
        merge(text, **arguments)
