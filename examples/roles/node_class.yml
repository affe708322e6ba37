---
- name: Label the nodes, which starts their plugins
  hosts: kube_node
  become: true
  gather_facts: false
  roles:
    - role: gpufleet.k8s.node_class
      gpu_node_labels:
        example.com/team: research
