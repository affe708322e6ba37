"""Changes one Node, beside the controllers that change it too."""

import time
from collections.abc import Callable

from ..kube import nodes
from ..model.errors import FleetError
from ..model.values import Data
from .api import Api, ApiError, wait

PATIENCE = 120  # seconds, for what the cluster does by itself


def patch_node(api: Api, name: str, make_patch: Callable[[Data], Data]) -> bool:
    """Taints are one list that controllers edit too, so the patch holds only for the version that it was made from."""
    changed = False

    def attempt() -> str:
        nonlocal changed
        node = api.get(f"/api/v1/nodes/{name}")
        if node is None:
            return nodes.not_ready(node)
        patch = make_patch(node)
        if patch:
            patch.setdefault("metadata", {})["resourceVersion"] = node["metadata"]["resourceVersion"]
            try:
                api.call("PATCH", f"/api/v1/nodes/{name}", patch, "application/merge-patch+json")
            except ApiError as error:
                if error.status != 409:
                    raise
                return "others keep changing it"
            changed = True
        return ""

    failure = wait(attempt, time.monotonic() + PATIENCE)
    if failure:
        raise FleetError(f"The node {name} could not be updated: {failure}.", "See journalctl -u kubelet on the host.")
    return changed
