"""The NVIDIA runtime's config.toml: whether it isolates containers, and whether it lets them have cards at all."""

import functools

from ....module_utils.facts.gpu import CONTAINER_ROOT
from ...formats import toml
from ...formats.merging import Merge, text_of
from ...model.errors import FleetError
from ...model.facts import Toolkit, UserFile
from ...model.values import Data, dig, numbers

_DEFAULTS = {
    "accept-nvidia-visible-devices-envvar-when-unprivileged": True,
    "accept-nvidia-visible-devices-as-volume-mounts": False,
}
_MODES = ("auto", "legacy", "csv", "cdi", "jit-cdi")
_ANNOTATIONS = ("nvidia-container-runtime", "modes", "cdi", "annotation-prefixes")


@functools.lru_cache(maxsize=64)
def _document(text: str, path: str) -> Data:
    """Most hosts of a fleet have the very same file. No caller may change what this returns."""
    return toml.load(text, path)


def _switches(document: Data, isolate: bool) -> list[toml.Edit]:
    """Isolation is the opposite of both defaults."""
    values: list[toml.Edit] = [((key,), default != isolate) for key, default in _DEFAULTS.items()]
    return toml.missing({**_DEFAULTS, **document}, values)


def merge(file: UserFile, path: str, isolate: bool) -> Merge:
    text = text_of(file, path)
    document = _document(text, path)
    edits = _switches(document, isolate)
    # The runtime reads annotations before anything else, from any container, and CRI-O passes a pod's on.
    if isolate:
        edits += toml.missing(document, [(_ANNOTATIONS, [])])
    elif edits and dig(document, *_ANNOTATIONS) == []:
        edits.append((_ANNOTATIONS, ["cdi.k8s.io/"]))
    return Merge(path, toml.edited(text, path, edits, document), [toml.describe(edit) for edit in edits], {})


def is_isolated(file: UserFile, path: str) -> bool:
    return not _switches(_document(text_of(file, path), path), isolate=True)


def check(file: UserFile, path: str, version: str, toolkit: Toolkit, driver_root: str) -> None:
    """Raise for a setting with which containers don't start, or start without their cards."""
    document = _document(text_of(file, path), path)
    mode = dig(document, "nvidia-container-runtime", "mode", default="auto")
    root, ldconfig = (str(dig(document, "nvidia-container-cli", key, default="")) for key in ("root", "ldconfig"))
    if mode not in _MODES:
        raise FleetError(f"{path} has mode = {mode!r}, which the runtime does not know.", 'Set it to "auto".')
    if mode == "cdi" and not toolkit["has_cdi_devices"]:
        raise FleetError(
            f'{path} has mode = "cdi", but there is no CDI spec of the cards.',
            'Set it to "auto", or run: nvidia-ctk cdi generate --output=/etc/cdi/nvidia.yaml',
        )
    if dig(document, "nvidia-container-cli", "no-cgroups") is True and "cdi" not in mode:
        raise FleetError(
            f"{path} has no-cgroups = true, with which NVIDIA's hook gives root's containers no access to the cards.",
            'Remove it. If rootless containers need it, set mode = "jit-cdi", which from toolkit 1.18 on uses no hook.',
        )
    if root.rstrip("/") == CONTAINER_ROOT and not driver_root:
        raise FleetError(
            f"{path} has root = {root!r}, but the driver is not in a container there.", "Remove that line."
        )
    if dig(document, "nvidia-container-runtime", "runtimes") == []:
        raise FleetError(f"{path} has runtimes = [], so no container can be made.", "Remove that line.")
    allowed = numbers(version) < (1, 17, 3) or dig(document, "features", "allow-ldconfig-from-container")
    if ldconfig and not ldconfig.startswith("@") and not allowed:
        raise FleetError(
            f"{path} has ldconfig = {ldconfig!r}, and toolkit {version} starts no container unless that is the host's.",
            f'Write it as "@{ldconfig}".',
        )
