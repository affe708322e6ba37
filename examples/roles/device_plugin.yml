---
- name: Deploy the plugin of each node's class
  hosts: kube_node
  become: true
  gather_facts: false
  roles:
    - role: gpufleet.k8s.device_plugin
