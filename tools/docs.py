"""Writes the files that follow from the argument specs and the actions. --check fails if one is stale."""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any

import yaml

from . import action_docs, collection, settings_type
from .collection import ROOT

# A variable that several roles read is listed under the first.
ROLES = ("preflight", "nvidia_driver", "cuda", "container_toolkit", "container_runtime", "node_class", "kubeadm")
INTRODUCTION = """# Variables

`make docs` writes this page from the argument specs of the roles and classes, and from `meta/pins.yml`.

Set them in the inventory, in a play or with `-e`. Text works for any type (`"false"`, `"3"`, `a,b`, `k=v`), and an
empty value is the same as none. Quote versions in YAML: `550.90` would be read as `550.9`, and is refused. A `gpu_`
variable that is not here, but is much like one that is, gets a warning.
"""
INTERNAL = {
    "short_description": "Serve the other roles",
    "description": "It is internal, and may change in any release.",
}

Specs = dict[str, dict[str, Any]]


def _markdown(text: str) -> str:
    return re.sub(r"\b[CO]\(([^)]*)\)", r"`\1`", text)


def _variables(specs: Specs) -> str:
    listed: set[str] = set()
    lines = [INTRODUCTION]
    pinned = yaml.safe_load((ROOT / "meta/pins.yml").read_bytes())["variables"]
    for role in dict.fromkeys([*ROLES, *specs]):
        options = {name: option for name, option in specs[role]["options"].items() if name not in listed}
        listed.update(options)
        if not options:
            continue
        lines += [f"## `{role}`", "", _markdown(specs[role]["description"]), ""]
        lines += ["| Variable | Default | Meaning |", "|---|---|---|"]
        for name, option in options.items():
            default = pinned.get(name, option.get("default"))
            shown = "" if default is None else f"`{default if isinstance(default, str) else json.dumps(default)}`"
            lines.append(f"| `{name}` | {shown} | {_markdown(option['description'])} |")
        lines.append("")
    return "\n".join(lines)


def _role(name: str, spec: dict[str, Any]) -> dict[str, str]:
    galaxy, runtime = (yaml.safe_load((ROOT / path).read_bytes()) for path in ("galaxy.yml", "meta/runtime.yml"))
    info = {
        "author": galaxy["authors"][0],
        "description": spec["short_description"],
        "license": galaxy["license"][0],
        "min_ansible_version": runtime["requires_ansible"].removeprefix(">="),
    }
    usage = f"\nFor its variables, run `ansible-doc -t role gpufleet.k8s.{name}`.\n" * ("options" in spec)
    return {
        f"roles/{name}/README.md": f"# gpufleet.k8s.{name}\n\n{_markdown(spec['description'])}\n{usage}",
        f"roles/{name}/meta/main.yml": "---\n# Written by `make docs`.\n" + yaml.safe_dump({"galaxy_info": info}),
    }


def render() -> Iterator[tuple[str, str]]:
    """Yield each file's path and text. The type of the settings is first, since the actions import it."""
    specs = collection.load("plugin_utils.model.specs")
    yield settings_type.PATH, settings_type.render(specs.options())
    yield "docs/variables.md", _variables(specs.by_owner())
    for folder in ROOT.glob("roles/*"):
        yield from _role(
            folder.name, INTERNAL if folder.name.startswith("internal_") else specs.by_owner()[folder.name]
        ).items()
    yield from action_docs.render().items()


if __name__ == "__main__":
    written = {
        path for path in ROOT.glob("plugins/modules/*.py") if action_docs.MARK in path.read_text(encoding="utf-8")
    }
    for name, text in render():
        path = ROOT / name
        written.discard(path)
        if "--check" not in sys.argv:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            sys.exit(f"{name} is stale. Run: make docs")
    if written:
        sys.exit(f"These describe an action that has gone, so delete them: {', '.join(map(str, written))}")
