"""Gives CRI-O the nvidia runtime, in a drop-in of our own."""

from dataclasses import dataclass, field

from ...formats import toml
from ...formats.merging import Merge, text_of
from ...model.errors import FleetError
from ...model.facts import UserFile, UserFiles
from ...model.values import Data, dig
from .wanted import Wanted, binary_notes, choose_default

MAIN = "/etc/crio/crio.conf"
DROP_IN = "/etc/crio/crio.conf.d/99-zz-gpufleet.conf"

_RUNTIME = ("crio", "runtime")
_STOCK = ("crun", "runc")
# What belongs to one program, and so is not handed on to another.
_OWN_KEYS = ("runtime_path", "runtime_type", "runtime_config_path", "platform_runtime_paths", "inherit_default_runtime")


@dataclass
class _Config:
    """What CRI-O makes of its files: the last value wins, and a runtime's table is replaced whole."""

    settings: Data = field(default_factory=dict)
    runtimes: Data = field(default_factory=dict)
    sources: dict[tuple[str, ...], str] = field(default_factory=dict)

    def add(self, path: str, document: Data) -> None:
        settings = dict(dig(document, *_RUNTIME, default={}))
        runtimes = settings.pop("runtimes", {})
        self.settings |= settings
        self.runtimes |= runtimes
        self.sources |= {(key,): path for key in settings} | {("runtimes", name): path for name in runtimes}


def _order(path: str) -> tuple[bool, list[str]]:
    """The main file comes first, wherever --config puts it."""
    return path.startswith(f"{MAIN}.d/"), path.split("/")


def _load(file: UserFile, path: str) -> Data:
    document = toml.load(text_of(file, path), path)
    runtimes = (*_RUNTIME, "runtimes")
    kinds: dict[tuple[str, ...], type] = {("crio",): dict, _RUNTIME: dict, runtimes: dict}
    toml.check_types(document, kinds | {(*_RUNTIME, "default_runtime"): str}, path)
    for name in dig(document, *runtimes, default={}):
        toml.check_types(document, {(*runtimes, name): dict, (*runtimes, name, "runtime_path"): str}, path)
    return document


def merge(files: UserFiles, wanted: Wanted, daemon_version: tuple[int, ...] = ()) -> Merge:
    """`files` holds crio.conf, every file under crio.conf.d, and DROP_IN. An unknown daemon is taken to be recent."""
    documents = {path: _load(files[path], path) for path in sorted(files, key=_order)}
    config = _Config()
    for path, document in documents.items():
        config.add(path, document)
    built_in = "runc" if daemon_version and daemon_version < (1, 31) else "crun"
    defaults = [built_in, *filter(None, (dig(each, *_RUNTIME, "default_runtime") for each in documents.values()))]
    stock = [name for name in defaults if name in _STOCK][-1]
    source = config.sources.get(("default_runtime",), MAIN)
    program = dig(config.runtimes, defaults[-1], "runtime_path")
    default = choose_default(defaults[-1], program, _STOCK, wanted, source, fallback=stock)

    tables: Data = {}
    nvidia = config.runtimes.get("nvidia", {})
    if wanted.nvidia_binary:
        # runtime_root is among these: running containers of the default runtime keep their state there.
        model = config.runtimes.get(stock) or config.runtimes.get("crun") or config.runtimes.get("runc", {})
        inherited = {key: value for key, value in model.items() if key not in _OWN_KEYS}
        complete = _nvidia(nvidia, inherited, wanted.nvidia_binary, config)
        if complete != nvidia:
            tables["nvidia"] = nvidia = complete
    if default not in {*config.runtimes, *tables, *([built_in] if daemon_version else _STOCK)}:
        raise FleetError(
            f"{source} makes {default} the default runtime, but no file defines it, so CRI-O does not start.",
            f"Add [crio.runtime.runtimes.{default}], or remove default_runtime.",
        )

    values: Data = {"default_runtime": default} if default != defaults[-1] else {}
    _check_not_overridden(config, [*((key,) for key in values), *(("runtimes", name) for name in tables)])
    edits = toml.missing(documents[DROP_IN], list(toml.leaves(_RUNTIME, {**values, "runtimes": tables})))
    binary = nvidia.get("runtime_path", "")
    return Merge(
        DROP_IN,
        toml.edited(files[DROP_IN]["text"], DROP_IN, edits, documents[DROP_IN]),
        [toml.describe(edit) for edit in edits],
        # CRI-O drops any other runtime whose program is missing, so no more can be asked of it.
        {"default": default, "names": sorted({default, *(["nvidia"] if wanted.nvidia_binary else [])})},
        binary_notes(binary, wanted, config.sources.get(("runtimes", "nvidia"), DROP_IN)),
        binary,
    )


def _check_not_overridden(config: _Config, keys: list[tuple[str, ...]]) -> None:
    for key in keys:
        later = config.sources.get(key, MAIN)
        if _order(later) > _order(DROP_IN):
            raise FleetError(
                f"{later} sets crio.runtime.{'.'.join(key)}, and CRI-O reads it after {DROP_IN}.",
                "Remove that setting, or move the file away if it is a backup: CRI-O reads every file in that folder.",
            )


def _nvidia(nvidia: Data, inherited: Data, binary: str, config: _Config) -> Data:
    if not nvidia:
        return {"runtime_path": binary, "runtime_type": "oci", **inherited}
    complete = {**nvidia, "runtime_path": nvidia.get("runtime_path") or binary}
    if nvidia.get("inherit_default_runtime"):  # which would put the default's program in place of nvidia's
        complete["inherit_default_runtime"] = False
    # Upstream's packages keep conmon off the PATH, and CRI-O does not start if one runtime can't find it.
    if inherited.get("monitor_path") and not nvidia.get("monitor_path") and not config.settings.get("conmon"):
        complete["monitor_path"] = inherited["monitor_path"]
    return complete
