"""Edits of YAML text: on seeded random files, and on files that are too large, too deep or too clever."""

import copy
import json
import random
import time

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes import volcano_config
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.formats.yaml_text import Document
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.scheduler_policy import patch as scheduler
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tests.unit.layers.scheduler_policy.scheduler_shapes import (
    ADMISSION,
    BARE,
    CONFIG,
    CORE,
    GPUSHARE,
    MEMORY,
    STOCK,
    STORAGE,
)

MIB = 1 << 20
SCALARS = (None, True, 0, 1.5, "on", "550.90", "", "- a", "a: b", "caf\u00e9", "two\nlines", "{{ a }}", "word " * 30)


def load(text):
    return yaml.load(text, yaml.CSafeLoader)


def value(chance, depth=0):
    kind = chance.randrange(4) if depth < 3 else 0
    if kind < 2:
        return chance.choice(SCALARS)
    items = [value(chance, depth + 1) for __ in range(chance.randrange(4))]
    return items if kind == 2 else {f"k{index}": item for index, item in enumerate(items)}


def written(chance, data):
    if chance.random() < 0.25:
        text = json.dumps(data, indent=chance.choice([None, 2, "\t"]))
    else:
        style = {"indent": chance.choice([2, 4]), "default_flow_style": chance.choice([False, False, None, True])}
        text = yaml.safe_dump(data, explicit_start=chance.random() < 0.3, allow_unicode=True, **style)
        lines = text.splitlines()
        for number in chance.sample(range(len(lines)), min(5, len(lines))):
            trial = [
                *lines[:number],
                lines[number] + chance.choice([" ", "\n", "\n\n   "]) + "# note",
                *lines[number + 1 :],
            ]
            try:
                lines = trial if load("\n".join(trial)) == data else lines
            except yaml.YAMLError:
                continue
        text = "\n".join(lines) + chance.choice(["", "\n"])
    return text.replace("\n", chance.choice(["\n", "\r\n"]))


@pytest.mark.parametrize("seed", range(10))
def test_any_value_can_be_set_or_deleted(seed):
    chance = random.Random(seed)
    for __ in range(100):
        data = {f"k{index}": value(chance) for index in range(3)}
        document, path, parent = Document({"text": written(chance, data)}, "file"), (), data
        while True:
            keys = list(parent) if isinstance(parent, dict) else list(range(len(parent)))
            key = chance.choice([*keys, "new" if isinstance(parent, dict) else len(parent)])
            if key not in keys or not isinstance(parent[key], dict | list) or chance.random() < 0.3:
                break
            path, parent = (*path, key), parent[key]
        if key in keys and chance.random() < 0.4:
            document.delete((*path, key))
            del parent[key]
        else:
            new = chance.choice([False, "on", {"a": ["b"]}, ["a"]])
            document.set((*path, key), new)
            parent[slice(key, key + 1) if isinstance(key, int) else key] = [new] if isinstance(key, int) else new
        assert load(document.text) == data


def patched(manifest, config, extenders, remove=()):
    files = {scheduler.MANIFEST: {"text": manifest}, CONFIG: {"text": config}}
    return scheduler.patch(files, "1.34.3", extenders, list(remove))


@pytest.mark.parametrize("seed", range(5))
def test_only_our_keys_change_in_the_schedulers_files(seed):
    chance = random.Random(seed)
    for __ in range(20):
        pod, config = load(STOCK), load(BARE + chance.choice(["", STORAGE]))
        for mapping in (pod["metadata"], pod["spec"], pod["spec"]["containers"][0], config):
            mapping[chance.choice(["a", "z"])] = value(chance)
        texts = written(chance, pod), written(chance, config)
        done = patched(*texts, [GPUSHARE, ADMISSION])
        merged = done.manifest.text, done.config.text
        second = patched(*merged, [GPUSHARE, ADMISSION])
        assert (second.manifest.text, second.config.text) == merged
        assert [text.count("# note") for text in merged] == [text.count("# note") for text in texts]
        assert load(merged[1]) == {**config, "extenders": [*config.get("extenders", []), GPUSHARE, ADMISSION]}
        after = load(merged[0])
        container = after["spec"]["containers"][0]
        del after["metadata"]["annotations"], after["spec"]["volumes"][1:], container["volumeMounts"][1:]
        assert (container["command"].pop(), after) == (done.flag, pod)
        assert load(patched(*merged, [], [MEMORY, CORE]).config.text) == config


@pytest.mark.parametrize("seed", range(5))
def test_only_our_key_changes_in_volcanos_file(seed):
    chance = random.Random(seed)
    for __ in range(20):
        names = chance.sample(["predicates", "deviceshare", "gang", "drf"], 4)
        listed = {name: {"name": name, "arguments": {"a": value(chance)}} for name in names}
        cut = chance.randrange(5)
        tiers = [{"plugins": [listed[name] for name in part]} for part in (names[:cut], names[cut:])]
        config = {"actions": "allocate", "tiers": tiers, "metrics": value(chance)}
        text = written(chance, copy.deepcopy(config))
        merged = volcano_config.merge(text, "conf", "1.15.1", "share").text
        listed["deviceshare"]["arguments"]["deviceshare.GPUSharingEnable"] = True
        assert (load(merged), merged.count("# note")) == (config, text.count("# note"))
        assert volcano_config.merge(merged, "conf", "1.15.1", "share").text == merged


def nested(depth):
    return "a: " + "[" * (depth - 1) + "]" * (depth - 1)


def aliases(levels, width):
    return "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * width}]\n" for n in range(levels))


REFUSED = {
    "large": ("#" * (MIB + 1), "larger than 1 MiB"),
    "deep": (nested(101), "more than 100 deep"),
    "very deep": (nested(400_000), "more than 100 deep"),
    "deep blocks": ("a:\n" + "- " * 400_000, "more than 100 deep"),
    "deep by aliases": (aliases(101, 1), "more than 100 deep"),
    "alias bomb": (aliases(30, 9), "once its aliases are expanded"),
    "merge bomb": (
        "a0: &a0 {a: b}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)),
        "aliases",
    ),
    "json": ('{"a": "hunter2",}', "not valid JSON: a trailing comma"),
    "cycle": ("a: &a [*a]", "alias of nothing complete"),
    "duplicate": ("a: 1\na: hunter2", "key a twice.*line 2"),
    "two documents": ("a: 1\n---\nb: hunter2", "second YAML document.*line 3"),
    "list": ("- hunter2", "does not hold a YAML mapping"),
    "open quote": ("a: 1\nb: 'hunter2", "not valid YAML.*line 2"),
    "control character": ("a: 1\nb: \x1b", "control character.*line 2"),
    "tag": ("a: !!python/name:os.getcwd", "not valid YAML"),
    "date": ("a: 2024-13-01", "can't be read"),
    "utf-16": ("a\0:\0", "not UTF-8"),
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.values(), ids=REFUSED)
def test_refused_quickly_and_without_quoting(text, cause):
    start = time.process_time()
    with pytest.raises(FleetError, match=cause) as caught:
        Document({"text": text}, "file")
    assert time.process_time() - start < 2
    assert "hunter2" not in str(caught.value)


def test_files_at_the_limits_are_merged():
    assert patched(STOCK, BARE + nested(100), [GPUSHARE]).config.changes
    large = BARE + "".join(f"key{number:05}: {'x' * 89}\n" for number in range(10_400))
    assert len(patched(STOCK, large, [GPUSHARE]).config.text) > 0.99 * MIB
    with pytest.raises(FleetError, match="would grow larger"):
        patched(STOCK, BARE.ljust(MIB, "#"), [GPUSHARE])


def test_json_keeps_escapes_that_yaml_lacks():
    document = Document({"text": json.dumps({"a": "\U0001f600"})}, "file")
    document.set(("b",), 1)
    assert json.loads(document.text) == {"a": "\U0001f600", "b": 1}


def test_a_value_shared_by_an_alias_is_not_changed_but_others_are():
    document = Document({"text": "a: &a\n  b: 1\nc: *a\nd:\n  <<: *a\n  e: |\n    text\n\n# end\n"}, "file")
    for path in (("a", "b"), ("c", "b")):
        with pytest.raises(FleetError, match="can't be changed alone"):
            document.set(path, 2)
    document.set(("d", "b"), 2)
    assert document.text.endswith("    text\n  b: 2\n\n# end\n")
