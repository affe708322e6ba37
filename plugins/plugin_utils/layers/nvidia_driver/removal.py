"""Plans taking away the driver that we installed, and all that we put beside it."""

from ....module_utils import store
from ...model.roles import DriverLayer
from ..common import packages, rdma, repositories
from ..common.host import Host
from ..container_toolkit import planner as toolkit
from . import fabric, holders, install, kernel, services, state

_FILES = (
    kernel.BLACKLIST,
    store.BLACKLISTING_RECORD,
    store.OLD_MODULE_RECORD,
    kernel.SIGNING,
    kernel.COMPILER,
    install.PIN,
    services.PERSISTENCED_UNIT,
    fabric.MODULES_FILE,
    fabric.KUBELET_DROP_IN,
    rdma.MODULES_FILE,
    toolkit.LINKS_UNIT,
)


def plan(host: Host, layer: DriverLayer) -> None:
    facts, driver = host.facts, host.facts["driver"]
    packaged = state.packages(host)
    installed = bool(driver["runfile"] or packaged)
    if installed and not state.is_ours(host) and not host.settings["gpu_driver_takeover"]:
        layer.refuse(
            f"Driver {driver['library'] or driver['on_disk']} was not installed by this collection.",
            "Remove it yourself, or set gpu_driver_takeover=true.",
        )
        return
    managers = [name for name in facts["packages"] if state.FABRIC_MANAGER.fullmatch(name)]
    doomed = packaged + (managers if state.record(host)["fabric_manager"] else [])
    files = [path for path in _FILES if host.wrote(path)]
    recorded = [state.RECORD] if state.RECORD in facts["own_files"] else []
    if not (installed or doomed or files or recorded or driver["prebuilt"]):
        return
    disturbs = holders.release(host, layer)
    if recorded:
        repository = repositories.nvidia(host)
        files += [repository["file"], repository["key"]]
    if doomed:
        work = packages.work(host, layer, {}, remove=doomed)
        layer.add(
            "remove_packages", f"remove the packages {', '.join(doomed)}", disturbs, data={"remove_packages": work}
        )
    if driver["runfile"]:
        layer.add("uninstall", f"uninstall driver {driver['library'] or driver['on_disk']}", disturbs)
    layer.add(
        "remove_driver",
        "unload the driver, remove our units and settings, and let nouveau load at the next boot",
        disturbs,
        data={
            "unload": driver["modules"],
            "sweep": driver["prebuilt"],
            "remove_units": [path.rpartition("/")[2] for path in files if path.endswith(".service")],
            "remove_files": [*files, *driver["staged"], holders.STOPPED],
            **kernel.initramfs(host),
            "record": state.RECORD,
        },
    )
