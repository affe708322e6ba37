---
- name: Print the table of the nodes
  hosts: kube_control_plane,kube_node
  become: true
  gather_facts: false
  roles:
    - role: gpufleet.k8s.report
