---
# Takes the hosts of the class intel from bare to proven, and changes no other worker. Its roles, in their order:
#
#   preflight          reads the hosts and the cluster, and prints the plan or every problem
#   container_runtime  containerd, Docker or CRI-O
#   kubeadm            joins the cluster, or creates it on the first control plane
#   device_plugin      deploys the plugin for gpu.intel.com/i915, gpu.intel.com/xe
#   node_class         labels the node gpufleet/class=intel
#   verify             has a pod open a card, and lets workloads on
#   report             prints the result
#
# tasks/roles.yml calls them. `make docs` writes this file from plugins/plugin_utils/classes.
- name: Set up the nodes of the class intel
  ansible.builtin.import_playbook: site.yml
  vars:
    __gpu_only_class: intel
