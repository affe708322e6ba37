"""Writes each class's playbook from the class's description, so that it says what the class is made of."""

from collections.abc import Iterator
from typing import Any

from . import collection

_PLAYBOOK = """---
# Takes the hosts of the class {name} from bare to proven, and changes no other worker. Its roles, in their order:
#
{roles}
#
# tasks/roles.yml calls them. `make docs` writes this file from plugins/plugin_utils/classes.
- name: Set up the nodes of the class {name}
  ansible.builtin.import_playbook: site.yml
  vars:
    __gpu_only_class: {name}
"""


def _roles(node_class: Any) -> dict[str, str]:
    of_maker = {
        "nvidia_driver": "the driver",
        "cuda": "CUDA toolkits, if you name any",
        "container_toolkit": "NVIDIA's container toolkit",
    }
    scheduler = f", and the scheduler of {node_class.scheduler.name}" if node_class.scheduler else ""
    labels = ", ".join(f"{key}={value}" for key, value in node_class.labels.items())
    extender = node_class.extender and f"deploys {node_class.extender.name}, and tells kube-scheduler of it"
    return {
        "preflight": "reads the hosts and the cluster, and prints the plan or every problem",
        **{role: text for role, text in of_maker.items() if node_class.maker.needs(role)},
        "container_runtime": "containerd, Docker or CRI-O",
        "kubeadm": "joins the cluster, or creates it on the first control plane",
        "device_plugin": f"deploys the plugin for {', '.join(node_class.registers)}{scheduler}",
        "node_class": ("splits the cards, and " if node_class.layout else "") + f"labels the node {labels}",
        **({"scheduler_policy": extender} if extender else {}),
        "verify": f"has a pod {'compute on' if node_class.proof.runs_cuda else 'open'} a card, and lets workloads on",
        "report": "prints the result",
    }


def render() -> Iterator[tuple[str, str]]:
    for name, node_class in collection.load("plugin_utils.classes").ALL.items():
        roles = "\n".join(f"#   {role:<18} {text}" for role, text in _roles(node_class).items())
        yield f"playbooks/{name}.yml", _PLAYBOOK.format(name=name, roles=roles)
