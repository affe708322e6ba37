"""Writes each role's README and metadata, and shows to ansible-doc the variables that belong to no role."""

import textwrap
from collections.abc import Iterator

import yaml

from . import markdown
from .collection import ROOT
from .markdown import Spec

_INTERNAL = {
    "short_description": "Serve the other roles",
    "description": "It is internal, and may change in any release.",
}
_COPIED = "  # From here on, `make docs` copies the specs in plugins/plugin_utils, so that ansible-doc shows them.\n"
_README = """# gpufleet.k8s.{name}

{description}

## Example

```yaml
{play}```

The role reads the host and plans its own work, so it needs no facts, and `--check` prints its plan. Its tag is
`{name}`. [Use the roles in your own playbook](../../docs/how-to/own-playbook.md) gives their order, and says what a
role does not do by itself.

## Variables

{variables}"""


def _further(name: str, specs: dict[str, Spec]) -> dict[str, Spec]:
    """Return the specs outside any role that this role reads: the day-2 playbooks' own, and the classes'."""
    others = {owner: spec for owner, spec in specs.items() if not (ROOT / "roles" / owner).exists()}
    return {
        owner: spec for owner, spec in others.items() if name == ("preflight" if owner == "day2" else "device_plugin")
    }


def _readme(name: str, specs: dict[str, Spec]) -> str:
    play = (ROOT / f"examples/roles/{name}.yml").read_text(encoding="utf-8").removeprefix("---\n")
    variables = markdown.table(specs[name]["options"]) + "".join(
        f"\n{markdown.text(spec['description'])}\n\n{markdown.table(spec['options'])}"
        for spec in _further(name, specs).values()
    )
    return _README.format(
        name=name, description=markdown.text(specs[name]["description"]), play=play, variables=variables
    )


def _argument_specs(name: str, further: dict[str, Spec]) -> str:
    own = (ROOT / f"roles/{name}/meta/argument_specs.yml").read_text(encoding="utf-8").partition(_COPIED)[0]
    entry_points = {
        owner: {"short_description": "Further variables of the entry point main", **spec}
        for owner, spec in further.items()
    }
    copied = yaml.dump(entry_points, Dumper=_Indenting, sort_keys=False, width=110)
    return own + _COPIED + textwrap.indent(copied, "  ")


class _Indenting(yaml.SafeDumper):
    """Indents a list under its key, as yamllint wants."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def render(specs: dict[str, Spec]) -> Iterator[tuple[str, str]]:
    galaxy, runtime = (yaml.safe_load((ROOT / path).read_bytes()) for path in ("galaxy.yml", "meta/runtime.yml"))
    for name in sorted(folder.name for folder in ROOT.glob("roles/*")):
        spec = specs.get(name, _INTERNAL)
        info = {
            "author": galaxy["authors"][0],
            "description": spec["short_description"],
            "license": galaxy["license"][0],
            "min_ansible_version": runtime["requires_ansible"].removeprefix(">="),
        }
        yield f"roles/{name}/meta/main.yml", "---\n# Written by `make docs`.\n" + yaml.safe_dump({"galaxy_info": info})
        internal = f"# gpufleet.k8s.{name}\n\n{spec['description']}\n"
        yield f"roles/{name}/README.md", _readme(name, specs) if name in specs else internal
        if further := _further(name, specs):
            yield f"roles/{name}/meta/argument_specs.yml", _argument_specs(name, further)
