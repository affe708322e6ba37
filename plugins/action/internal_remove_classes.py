"""Removes what we deployed for the classes in gpu_remove_classes."""

from typing import Annotated

from ..plugin_utils import classes
from ..plugin_utils.cluster import class_removal, helm
from ..plugin_utils.kube.manifests import NAMESPACE
from ..plugin_utils.run.action import ControllerAction, Result


class ActionModule(ControllerAction):
    def act(self, names: Annotated[list[str], "Those of them that are deployed."]) -> Result:
        with self.cluster() as api:
            for name in names:
                class_removal.remove(
                    api, classes.ALL[name], lambda release: helm.uninstall(api, release, NAMESPACE, self.settings)
                )
        return {"changed": True}
