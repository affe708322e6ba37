"""Works out the settings that would install a host's present driver again, and what must be at hand for that."""

from ...model.layer import Layer
from ...model.roles import DriverLayer, JobLayer
from ...model.settings import Settings
from ..common import compatibility
from ..common.host import Host
from . import choice, install, state


def settings(host: Host, layer: DriverLayer, earlier: str) -> Settings:
    """Return nothing if `layer` replaces no working driver. `earlier` is one that a cut-off run has replaced."""
    new, driver = layer.data.get("version", ""), host.facts["driver"]
    # What the user said of the new driver's file and modules does not hold for the old one.
    unset: Settings = {
        "gpu_driver_url": None,
        "gpu_driver_file": None,
        "gpu_driver_checksum": None,
        "gpu_driver_module_type": None,
    }
    if earlier and earlier != state.present(host):
        replaced = new and not compatibility.matches(earlier, new)
        return {**unset, "gpu_driver_version": earlier, "gpu_driver_method": choice.method_of(host)} if replaced else {}
    mixed = driver["runfile"] and state.packages(host)
    if not layer.has("install") or not state.present(host) or mixed or (state.fault(host) and not earlier):
        return {}
    return {
        **unset,
        "gpu_driver_version": state.present(host),
        "gpu_driver_module_type": driver["module_type"] or None,
        "gpu_driver_takeover": True,
        **_source(host, layer.data["method"]),
    }


def _source(host: Host, new_method: str) -> Settings:
    packaged = state.packages(host)
    if not packaged:
        return {"gpu_driver_method": "runfile", "gpu_driver_packages": []}
    if state.is_ours(host) and not host.settings["gpu_driver_packages"]:
        return {"gpu_driver_method": state.record(host)["method"]}
    return {
        # Either installs the packages that are named. NVIDIA's also moves the pin that it wrote for the new driver.
        "gpu_driver_method": "nvidia" if new_method == "nvidia" else "distribution",
        "gpu_driver_packages": [f"{name}={host.facts['packages'][name]['version']}" for name in packaged],
    }


def require_available(host: Host, layer: DriverLayer) -> None:
    """Have preflight look for the old driver's installer or packages. `host` has the old driver's settings."""
    old = str(host.settings["gpu_driver_version"])
    needs: DriverLayer = Layer(data={"kernel": host.facts["system"]["kernel"]})
    kind = host.settings["gpu_driver_module_type"] or choice.module_type(host, old)[0]
    install.source(host, needs, choice.Choice(old, choice.method_of(host), True, ""), kind)
    remedy = f"It is needed to put driver {old} back. Set gpu_driver_rollback=false to do without."
    layer.needs_packages += [
        {**work, "install": dict.fromkeys(work["install"], remedy), "for_rollback": True}
        for work in needs.needs_packages
    ]
    at_hand = [*host.facts["driver"]["staged"], layer.data.get("installer")]
    for need in needs.needs_files:
        if "dest" not in need or need["dest"] not in at_hand:
            layer.needs_files.append({**need, "variable": f"{need['variable']}. {remedy.rstrip('.')}"})


def own_files(host: Host) -> dict[str, str | None]:
    """Note the files that say whose the driver is, and which version apt is to keep."""
    return {path: host.facts["own_files"].get(path) for path in (state.RECORD, install.PIN)}


def restore_files(host: Host, layer: DriverLayer, job: JobLayer, before: dict[str, str | None]) -> None:
    """A driver that was the user's stays theirs, although it is we who install it again."""
    for path, text in before.items():
        if path == install.PIN and (layer.data.get("method") == "nvidia" or layer.has("fabric_packages")):
            continue  # the install needs the one that it writes
        layer.data.get("files", {}).pop(path, None)
        if text is None:
            job.add("remove_files", f"remove {path}")
            job.data.setdefault("remove_files", {"paths": []})["paths"].append(path)
        elif layer.write(host, path, text):
            layer.add("record", f"put {path} back")
