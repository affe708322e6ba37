"""The runtimes in containerd's CRI table: what they are, and what they must become."""

import posixpath
from dataclasses import dataclass, replace

from ...formats.merging import MEND
from ...model.errors import FleetError
from ...model.facts import LoadedConfig
from ...model.values import Data, dig, merged
from .wanted import Wanted, belongs_to_operator, binary_notes, choose_default, runs_nvidia

_RUNC_V2 = "io.containerd.runc.v2"
_RUNC_V1 = "io.containerd.runc.v1"
_LINUX_V1 = "io.containerd.runtime.v1.linux"
_STOCK = ("runc", "crun")
_LEGACY = "default"  # the name under which containerd 1.x lists the old default_runtime table


@dataclass(frozen=True)
class Runtimes:
    table: Data
    name: str  # of the file
    daemon_major: int

    @property
    def legacy(self) -> Data:
        """containerd 1.x prefers this table to default_runtime_name, once it has a type."""
        runtime = dig(self.table, "containerd", "default_runtime", default={})
        return runtime if self.daemon_major < 2 and runtime.get("runtime_type") else {}

    @property
    def declared(self) -> Data:
        return {
            **dig(self.table, "containerd", "runtimes", default={}),
            **({_LEGACY: self.legacy} if self.legacy else {}),
        }

    @property
    def default(self) -> str:
        return _LEGACY if self.legacy else dig(self.table, "containerd", "default_runtime_name") or "runc"

    def values(self, wanted: Wanted) -> Data:
        """Return every value that we care about, whether or not the table has it."""
        values = self._default_values(wanted)
        after = replace(self, table=merged(self.table, values))
        # The old switch serves only the oldest shim, and stops CRI from starting under any other default.
        oldest_shim = dig(after.declared, after.default, "runtime_type") == _LINUX_V1
        if self.daemon_major < 2 and self.table.get("systemd_cgroup") and not oldest_shim:
            values["systemd_cgroup"] = False
            after = replace(self, table=merged(self.table, values))
        regroup = wanted.systemd_cgroup is not None or "systemd_cgroup" in values

        base_name = "crun" if self.default == "crun" else "runc"
        base, nvidia = self.declared.get(base_name, {}), self.declared.get("nvidia", {})
        model = self.legacy if self.legacy and self._stands_for(self.legacy) in (*_STOCK, "nvidia") else base
        # NVIDIA's runtime may be the default under another name.
        alias = self.declared.get(self.default, {}) if self.default not in (*_STOCK, "nvidia", _LEGACY) else {}
        alias = alias if runs_nvidia(self.program(alias)) else {}
        model = alias or model
        systemd = self._uses_systemd(model or nvidia) if wanted.systemd_cgroup is None else wanted.systemd_cgroup

        runtimes: Data = {}
        # containerd 1.x drops its built-in runc once any runtime is declared, so runc is written in full.
        nvidia_alone = nvidia and not base and self.default == after.default == "nvidia"
        untyped = after.default == "runc" and self.declared and not base.get("runtime_type")
        if not nvidia_alone and (regroup or untyped or (wanted.nvidia_binary and not nvidia)):
            runtimes[base_name] = after._complete(base, systemd)
        if wanted.nvidia_binary:
            runtimes["nvidia"] = after._nvidia(nvidia, model, systemd, wanted.nvidia_binary)
        elif nvidia and regroup and after.default == "nvidia":
            runtimes["nvidia"] = after._complete(nvidia, systemd)
        if alias and after.default == self.default:
            runtimes[self.default] = after._complete(alias, systemd)
        for name in (after.default, "nvidia") if self.daemon_major >= 2 else ():
            if dig(self.declared, name, "runtime_type") == _RUNC_V1:  # containerd 2 has no such shim
                runtimes[name] = {**runtimes.get(name, {}), "runtime_type": _RUNC_V2}
        legacy = {"default_runtime": after._complete(model, systemd)} if after.legacy and model is self.legacy else {}
        return merged(values, {"containerd": {"runtimes": runtimes, **legacy}})

    def _default_values(self, wanted: Wanted) -> Data:
        current = self._stands_for(self.legacy) if self.legacy else self.default
        default = choose_default(current, self.program(self.declared.get(self.default, {})), _STOCK, wanted, self.name)
        if default == current:
            return {}
        retired = {"default_runtime": {"runtime_type": ""}} if self.legacy else {}
        return {"containerd": {"default_runtime_name": default, **retired}}

    def _stands_for(self, runtime: Data) -> str:
        """Name a runtime that has no name of its own, by what it runs."""
        if runtime["runtime_type"] not in (_RUNC_V2, _RUNC_V1, _LINUX_V1):
            return str(runtime["runtime_type"])
        program = posixpath.basename(self.program(runtime)) or "runc"
        return "nvidia" if program == "nvidia-container-runtime" else program

    def _nvidia(self, nvidia: Data, model: Data, systemd: bool, ours: str) -> Data:
        binary = self.program(nvidia)
        if belongs_to_operator(binary):
            raise FleetError(
                f"In {self.name}, the nvidia runtime is {binary}, which belongs to the GPU Operator.",
                "Remove the Operator's toolkit from this node, or leave the node without a gpu_class.",
            )
        copied = {} if nvidia else _copy(model)
        runtime = nvidia or copied
        key = self._key(runtime, _program_option(runtime))
        # nvidia-ctk copies runc's binaryName beside its own BinaryName, and containerd 2 obeys the copy.
        shadowed = dig(nvidia, "options", "BinaryName")
        options = {}
        if "nvidia" not in binary and "nvidia" in str(shadowed):
            options = {key: shadowed}
        elif not binary:
            spellings = [key, *(other for other in copied.get("options", {}) if other.lower() == key.lower())]
            options = {**self._with_option(runtime, systemd), **dict.fromkeys(spellings, ours)}
        return merged(merged(copied, self._complete(runtime, systemd)), {"options": options})

    def _complete(self, runtime: Data, systemd: bool) -> Data:
        values: Data = {"runtime_type": runtime.get("runtime_type") or _RUNC_V2}
        stated = dig(runtime, "options", self._key(runtime, "SystemdCgroup"), default=False)
        if self._uses_systemd(runtime) != systemd or not isinstance(stated, bool):
            values["options"] = {**self._with_option(runtime, systemd), self._key(runtime, "SystemdCgroup"): systemd}
        return values

    def _with_option(self, runtime: Data, systemd: bool) -> Data:
        """Once it has options, the oldest shim stops reading the keys that came before them. Carry those over."""
        if not _is_optionless(runtime):
            return {}
        old = {"Runtime": runtime.get("runtime_engine"), "RuntimeRoot": runtime.get("runtime_root")}
        return {key: value for key, value in {**old, "SystemdCgroup": systemd}.items() if value}

    def _key(self, runtime: Data, name: str) -> str:
        """Return the spelling of a runtime's option that containerd obeys, or `name` if the file has none."""
        options = runtime.get("options", {})
        if self.daemon_major < 2:
            spellings = [name, name.lower(), name.upper(), name[0].lower() + name[1:]]  # the first that is found
        else:
            spellings = sorted((key for key in options if key.lower() == name.lower()), reverse=True)  # the last
        return next((key for key in spellings if key in options), name)

    def _systemd_option(self, runtime: Data) -> bool:
        return dig(runtime, "options", self._key(runtime, "SystemdCgroup")) is True

    def _uses_systemd(self, runtime: Data) -> bool:
        return self.table.get("systemd_cgroup") is True if _is_optionless(runtime) else self._systemd_option(runtime)

    def program(self, runtime: Data) -> str:
        if _is_optionless(runtime):
            program = runtime.get("runtime_engine", "")
        else:
            program = dig(runtime, "options", self._key(runtime, _program_option(runtime)), default="")
        if not isinstance(program, str):
            raise FleetError(f"In {self.name}, a runtime's {_program_option(runtime)} is not a string.", MEND)
        return program

    def expected(self) -> LoadedConfig:
        """Return what CRI reports once it has loaded this table."""
        cgroups = {name: self._systemd_option(runtime) for name, runtime in self.declared.items()}
        return {"default": self.default, "systemd_cgroup": cgroups}

    def check(self) -> None:
        """Refuse what containerd parses, but its CRI plugin rejects at start."""
        declared = self.declared
        if self.default not in declared and self.default != "runc":
            raise FleetError(
                f"{self.name} makes {self.default} the default runtime but does not define it, so CRI does not start.",
                'Define that runtime, or set default_runtime_name = "runc".',
            )
        if self.daemon_major >= 2:
            if old := [n for n in (self.default, "nvidia") if dig(declared, n, "runtime_type") == _LINUX_V1]:
                raise FleetError(
                    f"In {self.name}, the runtime {old[0]} has the type {_LINUX_V1}, which containerd 2 lacks, so no "
                    "pod starts under it.",
                    f"Make it {_RUNC_V2}, whose option BinaryName takes the place of Runtime and runtime_engine.",
                )
            return
        owners = [("no_pivot", self.table, self.default)]
        owners += [
            (key, runtime, name) for name, runtime in declared.items() for key in ("runtime_engine", "runtime_root")
        ]
        for key, table, name in owners:
            if table.get(key) and dig(declared, name, "runtime_type") != _LINUX_V1:
                raise FleetError(
                    f"{self.name} sets {key}, which the runtime {name} can't take, so CRI would not start.",
                    "Remove it. The runtime's options have BinaryName, Root and NoPivotRoot instead.",
                )

    def notes(self, wanted: Wanted) -> list[str]:
        declared = self.declared
        notes = []
        if "nvidia" in declared:
            notes += binary_notes(self.program(declared["nvidia"]), wanted, self.name)
        systemd = self._uses_systemd(declared.get(self.default, {}))
        for name, runtime in declared.items():
            about = f"In {self.name}, the runtime {name}"
            kind = runtime.get("runtime_type")
            if kind in (_RUNC_V1, _LINUX_V1):
                notes.append(f"{about} has the type {kind}, which containerd 2 lacks. Use {_RUNC_V2}.")
            if kind not in (_RUNC_V2, _RUNC_V1, _LINUX_V1):
                continue
            for option in ("SystemdCgroup", "BinaryName"):
                odd = [key for key in runtime.get("options", {}) if key != option and key.lower() == option.lower()]
                notes += [f"{about} spells {option} as {key}, which other tools overlook." for key in odd]
            if belongs_to_operator(self.program(runtime)):
                notes.append(f"{about} belongs to the GPU Operator.")
            if self._uses_systemd(runtime) != systemd:
                notes.append(f"{about} has another cgroup driver than the default runtime.")
        return notes


def _is_optionless(runtime: Data) -> bool:
    return runtime.get("runtime_type") == _LINUX_V1 and "options" not in runtime


def _program_option(runtime: Data) -> str:
    return "Runtime" if runtime.get("runtime_type") == _LINUX_V1 else "BinaryName"


def _copy(model: Data) -> Data:
    """Start a new runtime as a copy of runc, so that pods get the same settings under either."""
    if model.get("runtime_type", "") not in ("", _RUNC_V2, _RUNC_V1):
        model = {}
    settings = {key: value for key, value in _flat(model).items() if key != "runtime_path"}
    return {**settings, "runtime_type": _RUNC_V2, "options": _flat(model.get("options", {}))}


def _flat(table: Data) -> Data:
    return {key: value for key, value in table.items() if not isinstance(value, dict)}
