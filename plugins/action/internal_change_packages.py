"""Adds repositories, and installs, holds and removes packages."""

from ..plugin_utils.layers.common import packages
from ..plugin_utils.layers.common.session import Answer
from ..plugin_utils.model.work import PackageSetup, PackageWork
from ..plugin_utils.run.action import HostAction


class ActionModule(HostAction):
    def act(self, work: PackageWork, setup: PackageSetup) -> Answer:
        return packages.change(self, work, setup)
