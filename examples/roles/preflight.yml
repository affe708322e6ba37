---
- name: Show what site.yml would do, and stop on any problem
  hosts: kube_control_plane,kube_node
  become: true
  gather_facts: false
  roles:
    - role: gpufleet.k8s.preflight
