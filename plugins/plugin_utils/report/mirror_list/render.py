"""The list as the operator reads it."""

from .listing import Entry, MirrorList


def _place(entry: Entry) -> str:
    if entry["upstream"] is None:
        return f"{entry['source']}  (your own)"
    return "  ->  ".join(dict.fromkeys([entry["upstream"], entry["source"]]))


def _packages(entry: Entry) -> str:
    places = [f"from {_place(each)}" for each in entry["repositories"]] or ["from the system's own sources"]
    return "\n    ".join([f"{entry['system']}, {places[0]}", *places[1:], " ".join(entry["names"])])


def text(listed: MirrorList) -> str:
    sections = {
        "Files": [
            _place(each) + (f"\n    sha256 {each['sha256']}" if each["sha256"] else "") for each in listed["files"]
        ],
        "Packages, with what they depend on": list(map(_packages, listed["packages"])),
        "Charts": [f"{each['name']} {each['version']}: {_place(each)}" for each in listed["charts"]],
        "Images": list(map(_place, listed["images"])),
    }
    return "\n\n".join("\n  ".join([title, *sorted(lines)]) for title, lines in sections.items() if lines)
