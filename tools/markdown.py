"""Turns argument specs into Markdown."""

import json
import re
from typing import Any

import yaml

from .collection import ROOT

Spec = dict[str, Any]


def text(description: str) -> str:
    return re.sub(r"\b[CO]\(([^)]*)\)", r"`\1`", description)


def table(options: dict[str, Spec]) -> str:
    """List variables. The default of a version or an image is its pin."""
    pinned = yaml.safe_load((ROOT / "meta/pins.yml").read_bytes())["variables"]
    lines = ["| Variable | Default | Meaning |", "|---|---|---|"]
    for name, option in options.items():
        default = pinned.get(name, option.get("default"))
        shown = "" if default is None else f"`{default if isinstance(default, str) else json.dumps(default)}`"
        lines.append(f"| `{name}` | {shown} | {text(option['description'])} |")
    return "\n".join(lines) + "\n"
