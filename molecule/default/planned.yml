---
- name: Read what check mode printed
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Require the plan
      ansible.builtin.assert:
        that: item in lab_log
        fail_msg: "The plan lacks: {{ item }}"
        quiet: true
      loop:
        - "gpu1: 2 x Tesla T4 (Turing)"
        - "gpu2: 1 x A100 (Ampere)"
        - install driver 580.178.04 (open modules) with DKMS
        - create a Kubernetes 1.34.3 cluster
        - join the cluster as gpu2
        - default_runtime_name = "nvidia"
        - install Volcano 1.15.1
        - tell the scheduler of the extenders for aliyun.com/gpu-mem
