"""Turns GPU sharing on or off in Volcano's scheduler config, under the keys that its version reads."""

from ..formats.merging import MEND, Merge
from ..formats.yaml_text import Document, Path
from ..model.errors import FleetError
from ..model.values import numbers

MODES = ("share", "vgpu", "disabled")

# The scheduler exits if two of these are on.
_SWITCHES = {"share": "GPUSharingEnable", "vgpu": "VGPUEnable", "number": "GPUNumberEnable"}
_ACTIONS = {"enqueue", "allocate", "backfill", "preempt", "reclaim", "shuffle", "elect", "reserve"}
_ACTIONS |= {"gangpreempt", "gangreclaim"}
_ACTIONS_KNOWN_TO = (1, 15)
_DEFAULT = """\
actions: "enqueue, allocate, backfill"
tiers:
- plugins:
  - name: priority
  - name: gang
    enablePreemptable: false
  - name: conformance
- plugins:
  - name: overcommit
  - name: drf
    enablePreemptable: false
  - name: predicates
  - name: proportion
  - name: nodeorder
  - name: binpack
"""


def merge(text: str, name: str, version: str, mode: str) -> Merge:
    """Turn this mode's switch on, and those that exclude it off. Volcano takes a deleted switch as unchanged."""
    release = _release(version)
    if mode not in MODES:
        raise FleetError(f"{mode!r} is not a mode of Volcano's GPU sharing.", f"Use one of: {', '.join(MODES)}.")
    if mode == "vgpu" and release < (1, 8):
        raise FleetError(f"Volcano {version} has no vGPU, which came in 1.8.0.", "Upgrade Volcano, or use share.")
    document = Document({"text": text}, name)
    if not document.data:
        document = Document({"text": _default(release)}, name)
        document.changes.append("start from the chart's default config")
    plugin, prefix = _reader(release)
    if mode != "disabled":
        _check_actions(document, release)
        for needed in dict.fromkeys(("predicates", plugin)):
            _require(document, needed)
    for path in _plugins(document, plugin):
        for kind, switch in _SWITCHES.items():
            key, on = prefix + switch, kind == mode
            current = document.get((*path, "arguments"), dict).get(key)
            if on or (current is not None and (mode != "disabled" or kind != "number")):
                document.set((*path, "arguments", key), on, f"{key} = {str(on).lower()}")
            if _is_on(current) and not on and mode != "disabled":
                document.notes.append(f"In {name}, {key} is turned off: Volcano exits if it is on beside {mode}.")
    _note_ignored(document, version, plugin)
    return document.result()


def switched_on(text: str, name: str, version: str) -> list[str]:
    """Return what this config turns on, of share, vgpu and number."""
    document, (plugin, prefix) = Document({"text": text}, name), _reader(_release(version))
    given = [document.get((*path, "arguments"), dict) for path in _plugins(document, plugin)]
    return [kind for kind, switch in _SWITCHES.items() if any(_is_on(one.get(prefix + switch)) for one in given)]


def _is_on(value: object) -> bool:
    return str(value).lower() in ("true", "t", "1")


def _release(version: str) -> tuple[int, ...]:
    release = numbers(version)[:2]
    if len(release) < 2 or release < (1, 0):
        raise FleetError(f"{version!r} is not a Volcano version from 1.0 on.", "Give one such as '1.15.1'.")
    return release


def _reader(release: tuple[int, ...]) -> tuple[str, str]:
    """Return the plugin that reads the switches, and their prefix."""
    return ("deviceshare", "deviceshare.") if release >= (1, 9) else ("predicates", "predicate.")


def _default(release: tuple[int, ...]) -> str:
    text = _DEFAULT if release >= (1, 7) else _DEFAULT.replace("    enablePreemptable: false\n", "")
    return text if release >= (1, 4) else text.replace("  - name: overcommit\n", "")


def _plugins(document: Document, name: str) -> list[Path]:
    listed = [entry for tier, __ in document.entries(("tiers",)) for entry in document.entries((*tier, "plugins"))]
    return [path for path, plugin in listed if plugin.get("name") == name]


def _check_actions(document: Document, release: tuple[int, ...]) -> None:
    actions = [action.strip() for action in document.get(("actions",), str).split(",")]
    if "allocate" not in actions:
        raise FleetError(f"In {document.name}, actions lacks allocate, so Volcano would give no pod a GPU.", MEND)
    unknown = [action for action in actions if action not in _ACTIONS]
    if unknown and release <= _ACTIONS_KNOWN_TO:
        raise FleetError(
            f"In {document.name}, actions has {unknown[0][:40]!r}, which Volcano does not know, "
            "so it may ignore the whole file.",
            MEND,
        )


def _require(document: Document, name: str) -> None:
    """A missing plugin joins the tier of predicates, or else the last."""
    for path in _plugins(document, name):
        if document.get(path, dict).get("enablePredicate") is False:
            raise FleetError(
                f"In {document.name}, {name} has enablePredicate: false, so no card would be checked for room.",
                "Remove that setting.",
            )
    if _plugins(document, name):
        return
    tiers = [path[:2] for path in _plugins(document, "predicates")] or [
        path for path, __ in document.entries(("tiers",))
    ]
    if tiers:
        document.append((*tiers[-1], "plugins"), {"name": name}, f"add the plugin {name}")
    else:
        document.append(("tiers",), {"plugins": [{"name": name}]}, f"add the plugin {name}")


def _note_ignored(document: Document, version: str, reader: str) -> None:
    for path in _plugins(document, "predicates" if reader == "deviceshare" else "deviceshare"):
        for key, value in document.get((*path, "arguments"), dict).items():
            if str(key).endswith(tuple(_SWITCHES.values())) and _is_on(value):
                document.notes.append(f"In {document.name}, {key} has no effect on Volcano {version}. It was kept.")
