"""What a merge into a user's file answers, and the limits on such a file."""

import re
from dataclasses import dataclass, field

from ..model.errors import FleetError
from ..model.facts import LoadedConfig, UserFile, UserFiles
from ..model.values import MAX_DEPTH

MAX_BYTES = 1 << 20
MEND = "Mend the file; nothing was changed."


@dataclass(frozen=True)
class Merge:
    path: str
    text: str
    changes: list[str]
    runtimes: LoadedConfig  # what the daemon must report once it has read `text`
    notes: list[str] = field(default_factory=list)  # worth reporting, but left as it is
    binary: str = ""  # the nvidia runtime's program, as the resulting config names it
    companion: "Merge | None" = None  # a change to containerd's root file, to be written before `path`


def text_of(file: UserFile, name: str) -> str:
    """Return the text of a file as `Machine.user_file` gives it, or as a filter got it."""
    problem = file.get("error") or _problem(file["text"])
    if problem:
        raise FleetError(f"{name} can't be used: {problem}.", MEND)
    return str(file["text"])


def _problem(text: str) -> str:
    if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
        return "it is larger than 1 MiB"
    # Ansible hands on bytes that it could not decode as lone surrogates, and UTF-16 is full of zero bytes.
    found = re.search("[\0\ud800-\udfff]", text)
    return f"it is not UTF-8 text ({place(text, found.start())})" if found else ""


def within_limit(text: str, name: str) -> str:
    """Never write a file that the next run would refuse."""
    if len(text.encode()) > MAX_BYTES:
        raise FleetError(f"{name} would grow larger than 1 MiB.", "Shorten it; nothing was changed.")
    return text


def too_deep(name: str) -> FleetError:
    return FleetError(f"{name} is nested more than {MAX_DEPTH} deep.", MEND)


def place(text: str, offset: int) -> str:
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    return f"line {line}, column {column}"


def for_module(merges: list[Merge], observed: UserFiles) -> list[dict[str, str]]:
    """Describe merged files, each with the digest of what it was made from."""
    return [
        {"path": each.path, "content": each.text, "observed_sha256": observed.get(each.path, {}).get("sha256", "")}
        for each in merges
    ]
