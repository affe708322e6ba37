"""Plans keeping the cards from containers that asked for none: by the toolkit, or else by an admission policy."""

from ...classes import admission, workloads
from ...classes.base import NodeClass, NodeContext, Plugin
from ...kube import marks
from ...kube.manifests import MUTATING
from ...model.errors import FleetError
from ...model.layer import Disturbs
from ...model.roles import PluginLayer
from ...model.values import Data, dig
from ..common.host import Host
from ..container_toolkit import planner as toolkit


def is_in_place(host: Host, node_class: NodeClass, context: NodeContext) -> bool:
    if node_class.isolated_by_policy:
        return admission.is_deployed(context.fetch, context.policy_api(MUTATING), node_class.name, admission.ISOLATION)
    return toolkit.is_isolated(host)


def plan(
    host: Host, layer: PluginLayer, node_class: NodeClass, context: NodeContext, node: Data | None, plans_toolkit: bool
) -> None:
    """The toolkit's part is in its own layer."""
    wanted, in_place = host.settings["gpu_toolkit_isolation"], is_in_place(host, node_class, context)
    if node_class.isolated_by_policy:
        if wanted and node is not None and not (in_place and marks.is_isolated(node)):
            # A pod from before the policy keeps whatever cards it named for itself.
            text = "hide the cards from containers that ask for none, by an admission policy for the whole cluster"
            layer.add("isolation", text, Disturbs.PODS, if_vacant=Disturbs.NOTHING)
    elif node_class.maker.needs("container_toolkit") and not (
        in_place or plans_toolkit or "gpu_toolkit_isolation" in host.settings["named"]
    ):
        raise FleetError(
            "This host's toolkit gives every card to a container that asked for none, and the plugin can't change "
            "that alone.",
            "Run site.yml, which changes both, or set gpu_toolkit_isolation=false.",
        )


def require_same_as_plugin(context: NodeContext, plugin: Plugin) -> None:
    """For a plugin that is about to start anew, on a host whose toolkit stays as it is."""
    template = dig(context.deployed(plugin.daemon_sets[0]), "spec", "template")
    if template and workloads.isolates(template) != plugin.isolates:
        raise FleetError(
            "A change of isolation has reached the class's plugin but not this host's toolkit, so no pod would get a "
            "card once the plugin restarts.",
            "Finish that change first, with site.yml.",
        )
