"""Writes the files that follow from the argument specs, the classes and the actions. --check fails if one is stale."""

import sys
from collections.abc import Iterator

from . import action_docs, class_playbooks, collection, markdown, role_docs, settings_type
from .collection import ROOT

# A variable that several roles read is listed under the first.
ROLES = ("preflight", "nvidia_driver", "cuda", "container_toolkit", "container_runtime", "node_class", "kubeadm")
INTRODUCTION = """# Variables

Set these in the inventory, in a play, as a role's parameters or with `-e`. `ansible-doc -t role gpufleet.k8s.ROLE`
shows them too.

- You may give any value as text, as an INI file or a survey does: `"false"`, `"3"`, `a,b` for a list and `k=v` for a
  mapping. An empty value counts as not set.
- Put versions in quotes. YAML reads `550.90` as the number 550.9, so a version without quotes is refused.
- A `gpu_` variable that looks like a misspelling of one of these gets a warning.

`make docs` writes this page from the argument specs of the roles and classes, and from `meta/pins.yml`.
"""


def _variables(specs: dict[str, markdown.Spec]) -> str:
    listed: set[str] = set()
    parts = [INTRODUCTION]
    for owner in dict.fromkeys([*ROLES, *specs]):
        options = {name: option for name, option in specs[owner]["options"].items() if name not in listed}
        listed.update(options)
        if options:
            parts.append(f"## `{owner}`\n\n{markdown.text(specs[owner]['description'])}\n\n{markdown.table(options)}")
    return "\n".join(parts)


def render() -> Iterator[tuple[str, str]]:
    """Yield each file's path and text. The type of the settings is first, since the actions import it."""
    specs = collection.load("plugin_utils.model.specs")
    yield settings_type.PATH, settings_type.render(specs.options())
    yield "docs/reference/variables.md", _variables(specs.by_owner())
    yield from role_docs.render(specs.by_owner())
    yield from class_playbooks.render()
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
