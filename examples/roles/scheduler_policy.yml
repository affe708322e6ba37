---
- name: Tell every scheduler of the extenders that the classes need
  hosts: kube_control_plane,kube_node
  become: true
  gather_facts: false
  roles:
    - role: gpufleet.k8s.scheduler_policy
