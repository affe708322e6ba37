---
- name: Create the cluster, and join the workers
  hosts: kube_control_plane,kube_node
  become: true
  gather_facts: false
  roles:
    - role: gpufleet.k8s.kubeadm
      gpu_kubeadm_pod_subnet: 10.200.0.0/16
