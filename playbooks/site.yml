---
# Takes the inventory's hosts from bare to proven. Its roles, in their order:
#
#   preflight          reads the hosts and the cluster, and prints the plan or every problem
#   nvidia_driver      the driver, on hosts with NVIDIA cards
#   cuda               CUDA toolkits, if you name any
#   container_toolkit  NVIDIA's container toolkit
#   container_runtime  containerd, Docker or CRI-O
#   kubeadm            creates the cluster, or joins it
#   device_plugin      deploys the plugin of each class
#   node_class         labels and taints the node
#   scheduler_policy   tells kube-scheduler of the classes' extenders
#   verify             proves the node, and only then lets workloads on
#   report             prints the result
#
# tasks/roles.yml calls them on each host: new hosts side by side, and then nodes that serve, a few at a time.
- name: Observe and plan
  ansible.builtin.import_playbook: plays/internal_preflight.yml

- name: Apply the plan
  ansible.builtin.import_playbook: plays/internal_rollout.yml

- name: Report
  ansible.builtin.import_playbook: plays/internal_end.yml
