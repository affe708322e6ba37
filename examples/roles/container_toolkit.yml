---
- name: Install the container toolkit
  hosts: kube_node
  become: true
  gather_facts: false
  roles:
    - role: gpufleet.k8s.container_toolkit
      when: gpu_class is defined
