---
- name: Install the driver, on one host at a time
  hosts: kube_node
  become: true
  gather_facts: false
  serial: 1
  roles:
    - role: gpufleet.k8s.nvidia_driver
      gpu_driver_version: "580.178.04"
      when: gpu_class is defined
