"""Waits for a node to serve, proves it where the plan says so, and only then lets workloads on."""

import time

from ansible.utils.display import Display

from ..plugin_utils import classes, marks
from ..plugin_utils.action import FleetAction
from ..plugin_utils.classes.base import NodeClass
from ..plugin_utils.cluster import drain, nodes, occupancy, placers, plugins, proof, service, tokens
from ..plugin_utils.cluster.api import Api
from ..plugin_utils.cluster.patching import patch_node
from ..plugin_utils.cuda.challenge import Challenge
from ..plugin_utils.plan import health, outcome, sites
from ..plugin_utils.plan.model import Host
from ..plugin_utils.values import Data, dig


class ActionModule(FleetAction):
    def act(self, args: Data) -> Data:
        node_class = classes.ALL.get(self.settings["class"])
        with self.cluster() as api:
            return (self._try_image if args.get("only_image") else self._open)(api, self.plan["node"], node_class)

    def _try_image(self, api: Api, name: str, node_class: NodeClass | None) -> Data:
        """Not where the node is closed already, or the run is about to change how its runtime pulls."""
        node = api.get(f"/api/v1/nodes/{name}")
        serves = node and nodes.is_ready(node) and not marks.is_unproven(node)
        if serves and node_class and not node_class.vendor and not self.plan["container_runtime"]["steps"]:
            proof.try_image(api, name, self.settings["proof_image"], time.monotonic() + self.settings["proof_timeout"])
        return {}

    def _open(self, api: Api, name: str, node_class: NodeClass | None) -> Data:
        plan, host, node = self.plan["verify"], None, api.get(f"/api/v1/nodes/{name}")
        resources, cards, proving = plan.get("resources", {}), plan.get("cards", {}), "prove" in plan["steps"]
        if node_class and (proving or not plan["measured"]):
            host = self.host_now(cuda=True)
            health.require(host, node, node_class)
            resources, cards = outcome.resources(host, self.plan), {health.maker(host.vendor): len(host.class_cards)}
        earlier = classes.resources_among(nodes.resource_names(node), node_class) if node_class and proving else []
        deadline = time.monotonic() + self.settings["proof_timeout"]
        if "restart" in self.plan["kubeadm"]["steps"]:
            proof.await_heartbeat(api, name, deadline)
        daemon_sets = plan.get("daemon_sets", [])
        if proving and len(daemon_sets) > 1:
            proof.await_node(api, name, {}, daemon_sets, deadline)
            plugins.follow_helper(api, name, daemon_sets)
        proof.await_node(api, name, {**dict.fromkeys(earlier, 0), **resources}, daemon_sets, deadline)
        if node_class:
            self._await_placement(api, node or {}, node_class, cards[health.maker(node_class.vendor)], deadline)
        result: Data = {}
        if proving:
            tokens.revoke(api, name)
            found = self._prove(api, host, node_class, resources, deadline) if host and node_class else []
            result["evidence"] = "; ".join(found) or "the node is Ready"
            Display().display(f"{name}: {result['evidence']}")
        noted = bool(cards) and patch_node(api, name, lambda node: marks.cards_patch(node, cards))
        isolated = bool(self.settings["toolkit_isolation"])
        if node_class and node_class.isolated_by_policy and (proving or not isolated):
            noted |= patch_node(api, name, lambda node: marks.isolated_patch(node, isolated))
        opened = proving and service.put_back(api, name, self.plan["job"].get("ends_maintenance", False))
        return {**result, "changed": noted or opened}

    def _await_placement(self, api: Api, node: Data, node_class: NodeClass, cards: int, deadline: float) -> None:
        name, plugin = self.plan["node"], self.plan["verify"]["daemon_sets"][0]
        plugins.await_counts(api, name, plugin, node_class.leftovers.counts, cards, deadline)
        recounted = marks.proven_cards(node).get(health.maker(node_class.vendor), cards) != cards
        if recounted or "vacate" in self.plan["kubeadm"]["steps"] or dig(marks.out_of_service(node), "rescaled"):
            placers.restart_extender(api, node_class)
        placers.await_ready(api, node_class, deadline)

    def _prove(self, api: Api, host: Host, node_class: NodeClass, resources: Data, deadline: float) -> list[str]:
        name, runtime_class = self.plan["node"], self.plan["verify"]["runtime_class"]
        subject = proof.Subject(name, node_class, self.settings, resources, sites.memory(host)[0], runtime_class)
        # First, since MPS keeps the cards to itself once it has had a client.
        each_card = [self._idle_cards(api, name)] if len(host.cards) > 1 and not node_class.vendor else []
        evidence = [proof.prove(api, subject, deadline), *each_card]
        if node_class.vendor or self.settings["toolkit_isolation"]:
            evidence.append(proof.prove_isolation(api, subject, deadline))
        return evidence

    def _idle_cards(self, api: Api, name: str) -> str:
        """No class lets a pod choose its card, so these are reached from the host."""
        task, pods = Challenge(), [pod["metadata"]["uid"] for pod in occupancy.holders(drain.pods_on(api, name))]
        result = self.module(
            "internal_cards", program=task.arguments, pods=pods, timeout=self.settings["proof_timeout"]
        )
        return task.judge_idle(result, f"on {name}")
