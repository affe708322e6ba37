"""Random settings, and the many ways in which one can type them."""

import json

from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.values import merged

from tests.unit.layers.container_runtime.containerd_shapes import BINARY, SECRET, V2, V3

KEYS = ["a", "b-c", "nvidia", "runtimes", "version", "x.y", "with space", "ü", "[k]", "#", "a=b", 'q"q']
STRINGS = ["", "plain", "# no comment", "[x]", "{", "a = 1", 'say "so"', "C:\\dir\\", "one\n[two]\n", "日本", "it's"]


def value(random, depth=0):
    kind = random.randrange(6 if depth < 3 else 4)
    if kind == 4:
        return [value(random, depth + 1) for __ in range(random.randrange(3))]
    if kind == 5:
        return table(random, depth + 1)
    return [random.choice(STRINGS), random.randrange(-9, 999), random.random() < 0.5, 1.5][kind]


def table(random, depth=0):
    return {key: value(random, depth) for key in random.sample(KEYS, random.randrange(4))}


def some(random, **choices):
    """Keep about two in three of the keys, in any order."""
    return {key: choices[key] for key in random.sample(list(choices), len(choices)) if random.random() < 0.65}


def docker_settings(random):
    nvidia = some(random, path=random.choice([BINARY, "/opt/wrap"]), args=[], runtimeArgs=["-d"])
    runtimes = some(random, nvidia=nvidia, kata={"path": "/opt/kata"})
    ours = some(random, runtimes=runtimes, password=SECRET, **{"default-runtime": "runc"})
    return {"x": table(random), **ours, **some(random, y=value(random))}


def _runtime(random, binary):
    options = some(random, SystemdCgroup=random.random() < 0.5, BinaryName=binary, IoUid=7)
    return some(random, runtime_type="io.containerd.runc.v2", options=options, pod_annotations=["a"])


def containerd_settings(random, version):
    kata = {"runtime_type": "io.containerd.kata.v2"}
    runtimes = some(random, runc=_runtime(random, ""), nvidia=_runtime(random, BINARY), kata=kata)
    section = some(random, runtimes=runtimes, default_runtime_name="runc", x=table(random))
    cri = some(random, containerd=section, x=table(random), password=SECRET)
    plugins = {"cri" if version == 1 else V2 if version == 2 else V3: cri, "io.containerd.gc.v1.x": table(random)}
    disabled = random.sample([V2, "io.containerd.snapshotter.v1.zfs", "io.containerd.gc.v1.y"], random.randrange(4))
    return merged(some(random, x=table(random), disabled_plugins=disabled), {"plugins": plugins, "version": version})


def as_json(random, settings):
    separators = random.choice([(",", ":"), (", ", ": "), (" ,", " : ")])
    indent = random.choice([None, 0, 2, 3, "\t"])
    return _saved(
        random, json.dumps(settings, indent=indent, separators=separators, ensure_ascii=random.random() < 0.5)
    )


def as_toml(random, settings):
    sections = []
    root = _statements(random, settings, (), (), sections)
    if random.random() < 0.3:
        random.shuffle(sections)
    lines = []
    for line in [*root, *(line for section in sections for line in section)]:
        lines += random.choice([[], [], [""], ["# [note] = 'x"]])
        lines.append(random.choice(["", "  ", "\t"]) + line + random.choice(["", "", '  # it\'s "so" ]']))
    return _saved(random, "\n".join(lines))


def _saved(random, text):
    return (text + random.choice(["", "\n"])).replace("\n", random.choice(["\n", "\n", "\r\n"]))


def _statements(random, settings, header, prefix, sections):
    """Return the lines that stand under `header`, and add the tables that get their own to `sections`."""
    lines = []
    for key, item in settings.items():
        style = random.choice(["header"] * 4 + ["dotted", "inline"]) if isinstance(item, dict) else "inline"
        if style == "header":
            path, section = (*header, *prefix, key), []
            sections.append(section)
            body = _statements(random, item, path, (), sections)
            if body or not item or random.random() < 0.5:
                section += [f"[{_path(random, path)}]", *body]
        elif style == "dotted" and item:
            lines += _statements(random, item, header, (*prefix, key), sections)
        else:
            lines.append(f"{_path(random, (*prefix, key))}{random.choice(['=', ' = '])}{_literal(random, item, True)}")
    return lines


def _path(random, keys):
    bare = [key if key.isascii() and key.isalpha() and random.random() < 0.8 else _literal(random, key) for key in keys]
    return random.choice([".", ".", " . "]).join(bare)


def _literal(random, item, tall=False):
    if isinstance(item, dict):
        return "{" + ", ".join(f"{_path(random, [key])} = {_literal(random, v)}" for key, v in item.items()) + "}"
    if isinstance(item, list):
        parts = [_literal(random, each) for each in item]
        spread = tall and random.random() < 0.5
        return "[\n" + "".join(f"  {part},\n" for part in parts) + "]" if spread else f"[{', '.join(parts)}]"
    if isinstance(item, str) and "'" not in item and random.random() < 0.4:
        if tall:
            return f"'''{item}'''"
        if "\n" not in item:
            return f"'{item}'"
    return json.dumps(item, ensure_ascii=False)
