"""Says what Kubernetes has reported of an object that is waited for, and whether waiting can cure it."""

import re

from ..kube import nodes
from ..model.errors import FleetError
from ..model.values import Data, dig
from .api import Api

# A registry that can't be reached may come back. One that has answered no will not change its mind.
_INCURABLE = re.compile(
    r"InvalidImageName|ErrImageNeverPull|couldn't parse image (name|reference)"
    r"|(ErrImagePull|Failed to pull image).*(: not found|manifest unknown|unauthorized|access denied|403 Forbidden)"
    r"|violates PodSecurity|(exceeded|failed|insufficient) quota|denied (the )?request",
    re.I | re.S,
)


def is_incurable(text: str) -> bool:
    return bool(_INCURABLE.search(text))


def warnings(api: Api, item: Data) -> list[Data]:
    """The newest is last."""
    metadata = item["metadata"]
    selector = f"type=Warning,involvedObject.name={metadata['name']}"
    found = api.items(f"/api/v1/namespaces/{metadata['namespace']}/events", fieldSelector=selector)
    own = [event for event in found if event["involvedObject"].get("uid") == metadata.get("uid")]
    return sorted(own, key=lambda event: event.get("lastTimestamp") or event.get("eventTime") or "")


def _text(event: Data) -> str:
    return f"{event.get('reason')}: {' '.join(event.get('message', '').split())[:600]}"


def explained(reason: str, found: list[Data]) -> str:
    """kubelet follows the cause of a failed pull with events that say less, so the longest of the last is taken."""
    told = max(map(_text, found[-4:]), key=len, default="")
    return f"{reason}; its event says {told}" if told else reason


class Watch:
    """Follows one wait. Events from before it began may tell of something that has been mended since."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._old: dict[str, list[Data]] = {}

    def explain(self, reason: str, item: Data | None) -> str:
        """Add the object's event to `reason`, or raise if a new one shows that waiting is in vain."""
        if item is None or dig(item, "metadata", "deletionTimestamp"):
            return reason
        found = warnings(self._api, item)
        old = self._old.setdefault(nodes.title(item), found)
        for event in found:
            if event not in old and is_incurable(_text(event)):
                raise FleetError(
                    f"Waiting will not help: {reason}; its event says {_text(event)}", "Mend that and run again."
                )
        return explained(reason, found)
