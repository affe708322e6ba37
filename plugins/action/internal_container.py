"""Proves, with no Kubernetes, that a container sees the host's cards and can compute on them."""

from ansible.utils.display import Display

from ..plugin_utils.action import FleetAction
from ..plugin_utils.cuda import challenge
from ..plugin_utils.errors import FleetError
from ..plugin_utils.plan import outcome
from ..plugin_utils.values import Data, plain


class ActionModule(FleetAction):
    def act(self, args: Data) -> Data:
        name, plan, settings = plain(self.task_vars["inventory_hostname"]), self.plan, self.settings
        layer, image, task = plan["container_runtime"], settings["proof_image"], challenge.Challenge()
        proof = {"runtime": layer["name"], "binary": layer.get("binary"), "image": image, "program": task.arguments}
        proof["in_service"] = not plan["steps"]
        try:
            printed = self.module(
                "internal_container", proof=proof, timeout=settings["proof_timeout"], proxy=plan["proxy"]
            )
        except FleetError as error:
            challenge.check_image(image, str(error))
            raise
        host = self.state.host(name, self.state.own("__gpu_seen"))
        evidence = outcome.container_evidence(host, layer["name"], printed, task)
        Display().display(f"{name}: {evidence}")
        return {"changed": printed["changed"], "evidence": evidence}
