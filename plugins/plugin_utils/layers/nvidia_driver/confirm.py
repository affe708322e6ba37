"""Judges a host, read again after a change of its driver, against the plan."""

from ...model.errors import FleetError
from ...model.roles import DriverPlan
from ..common import compatibility
from ..common.host import Host
from . import state


def cards_free(host: Host, plan: DriverPlan) -> None:
    planned, running = plan["kernel"], host.facts["system"]["kernel"]
    if running != planned:
        raise FleetError(f"The host came back with kernel {running}, but the plan is for {planned}.", "Run again.")
    if bound := state.other_drivers(host):
        raise FleetError(
            f"{' and '.join(bound)} has a card again, although it is blacklisted.",
            "Look for it in /etc/modules, /etc/initramfs-tools/modules and the kernel's command line.",
        )


def built(host: Host, plan: DriverPlan) -> None:
    driver = host.facts["driver"]
    version, remedy = plan["version"], "See /var/log/nvidia-installer.log, and make.log under /var/lib/dkms."
    if plan.get("method") == "runfile" and not state.in_dkms(host, version):
        raise FleetError(
            f"The installer reported success, but dkms status does not show nvidia/{version} installed for kernel "
            f"{host.facts['system']['kernel']}. {driver['dkms']['error']}".rstrip(),
            remedy,
        )
    for release in {plan["kernel"], *(command[-1] for command in plan.get("builds", []))}:
        if release not in driver["kernels"] or not compatibility.matches(driver["kernels"][release]["module"], version):
            raise FleetError(f"After the build, kernel {release} has no module of driver {version}.", remedy)
    if (
        "module_type" in plan
        and driver["module_type"] != plan["module_type"]
        and not host.settings["gpu_driver_packages"]
    ):
        raise FleetError(f"The {driver['module_type']} modules were installed, not the {plan['module_type']}.", remedy)


def gone(host: Host) -> None:
    driver = host.facts["driver"]
    parts = {"loaded": driver["loaded"], "on disk": driver["on_disk"], "library": driver["library"]}
    left = [f"{part}: {version}" for part, version in parts.items() if version]
    if left:
        raise FleetError(
            f"The driver was removed, but some of it is left ({', '.join(left)}).", "See /var/log/nvidia-uninstall.log."
        )


def loaded(host: Host, plan: DriverPlan) -> None:
    version, found = plan["version"], host.facts["driver"]["loaded"]
    fault = state.fault(host) or (f"the loaded module is {found}" if not compatibility.matches(found, version) else "")
    if fault:
        raise FleetError(f"Driver {version} is installed, but {fault}.", "Look for NVRM lines in dmesg.")


def cdi_is_current(host: Host, plan: DriverPlan) -> None:
    version, specs = host.facts["driver"]["loaded"], host.facts["toolkit"]["cdi"]
    stale = [path for path, spec in specs.items() if spec["driver"] != version or spec["renumbered"]]
    if set(stale) & set(plan.get("cdi", {})):
        raise FleetError(
            f"{stale[0]} was regenerated, and still names another driver or old device numbers.",
            "Look for that one's libraries.",
        )
