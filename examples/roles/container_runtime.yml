---
- name: Install containerd, with NVIDIA's runtime where there are cards
  hosts: kube_control_plane,kube_node
  become: true
  gather_facts: false
  roles:
    - role: gpufleet.k8s.container_runtime
      gpu_runtime: containerd
