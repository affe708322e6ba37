"""Sets whether the NVIDIA runtime gives GPUs to any container that names them in its environment."""

from ..values import Data, dig
from . import toml
from .merging import Merge, text_of

_DEFAULTS = {
    "accept-nvidia-visible-devices-envvar-when-unprivileged": True,
    "accept-nvidia-visible-devices-as-volume-mounts": False,
}
_ANNOTATIONS = ("nvidia-container-runtime", "modes", "cdi", "annotation-prefixes")


def _switches(document: Data, isolate: bool) -> list[toml.Edit]:
    """Isolation is the opposite of both defaults."""
    values: list[toml.Edit] = [((key,), default != isolate) for key, default in _DEFAULTS.items()]
    return toml.missing({**_DEFAULTS, **document}, values)


def merge(file: Data, path: str, isolate: bool) -> Merge:
    text = text_of(file, path)
    document = toml.load(text, path)
    edits = _switches(document, isolate)
    # The runtime reads annotations before anything else, from any container, and CRI-O passes a pod's on.
    if isolate:
        edits += toml.missing(document, [(_ANNOTATIONS, [])])
    elif edits and dig(document, *_ANNOTATIONS) == []:
        edits.append((_ANNOTATIONS, ["cdi.k8s.io/"]))
    return Merge(path, toml.edited(text, path, edits, document), [toml.describe(edit) for edit in edits], {})


def is_isolated(file: Data, path: str) -> bool:
    return not _switches(toml.load(text_of(file, path), path), isolate=True)
