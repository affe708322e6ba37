"""Names the hosts for --list-hosts, which runs no task and so has no plan: those that each play may touch."""

from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar
from ansible.vars.manager import VariableManager

from .. import classes
from ..model.values import plain
from . import settings
from .state import Run


def _of_class(run: Run, loader: DataLoader, name: str) -> list[str]:
    """Ansible gives a play that it only lists no host's variables, so the inventory is read once more."""
    inventory = InventoryManager(loader, run.inventory_sources)
    manager = VariableManager(loader, inventory)

    def class_of(host: str) -> str | None:
        variables = manager.get_vars(host=inventory.get_host(host))
        given = {"gpu_class": plain(Templar(loader, variables).template(variables.get("gpu_class")))}
        return settings.read(given.get)[0]["gpu_class"]

    return [host for host in run.inventory if class_of(host) == name]


def hosts(run: Run, loader: DataLoader, stage: str, only_class: str) -> list[str]:
    """For the cluster's playbooks. A class's playbook changes a control plane only to create the cluster."""
    if stage == "control_planes":
        return run.control_planes
    if stage == "agents":
        return run.control_planes if not only_class or classes.ALL[only_class].extender else []
    if not only_class:
        return run.inventory
    own = _of_class(run, loader, only_class)
    return own if stage in ("relabelled", "serving", "sick") else list(dict.fromkeys(run.control_planes + own))
