"""Plans keeping the cards from containers that asked for none: by the toolkit, or else by an admission policy."""

from ..classes import admission
from ..classes.base import NodeClass, Site
from ..config.manifests import MUTATING
from ..errors import FleetError
from . import toolkit
from .model import Disturbs, Host, Layer


def is_in_place(host: Host, node_class: NodeClass, site: Site) -> bool:
    if node_class.isolated_by_policy:
        return admission.is_deployed(site.fetch, site.policy_api(MUTATING), node_class.name, admission.ISOLATION)
    return toolkit.is_isolated(host)


def plan(host: Host, layer: Layer, node_class: NodeClass, site: Site, plans_toolkit: bool) -> None:
    """The toolkit's part is in its own layer."""
    wanted = host.settings["toolkit_isolation"]
    if node_class.vendor or wanted == is_in_place(host, node_class, site):
        return
    if not node_class.isolated_by_policy:
        if not plans_toolkit and "toolkit_isolation" not in host.settings["named"]:
            raise FleetError(
                "This host's toolkit gives every card to a container that asked for none, and the plugin can't "
                "change that alone.",
                "Run site.yml, which changes both, or set gpu_toolkit_isolation=false.",
            )
    elif wanted and site.labels:
        # A pod from before the policy keeps whatever cards it named for itself.
        text = "hide the cards from new containers that ask for none, by an admission policy for the whole cluster"
        layer.add("isolation", text, Disturbs.PODS, if_vacant=Disturbs.NOTHING)
