---
# The user must be root or have sudo. Nothing else needs setting; docs/reference/variables.md lists every variable.
ansible_user: root

# Without these, a run that would have to disturb pods or reboot stops before it changes anything.
gpu_allow_drain: false
gpu_allow_reboot: false

# Add nodes to a cluster that you already have, with no SSH to its control plane:
# gpu_kubeconfig: ~/clusters/prod.kubeconfig

# Unset, a working driver is kept, and a bare host gets one that fits its cards. Quote versions.
# gpu_driver_version: "580.178.04"
# gpu_cuda_version: "12.4"

# How many pods share a card on mps and time_slicing nodes. It may differ by group or host:
# gpu_replicas: 4

# Enterprise Linux with SELinux enforcing needs your word, permissive or keep:
# gpu_kubeadm_selinux: permissive

# The network that nodes use, where hosts have several:
# gpu_kubeadm_node_address: 198.51.100.0/24

# Your own labels and taints for GPU nodes:
# gpu_node_labels: {example.com/team: research}
# gpu_node_taints: ["nvidia.com/gpu=present:NoSchedule"]
