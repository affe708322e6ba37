---
- name: Prove the nodes, and let workloads on
  hosts: kube_node
  become: true
  gather_facts: false
  roles:
    - role: gpufleet.k8s.verify
      gpu_proof_timeout: 900
