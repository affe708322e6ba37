---
- name: Give the training nodes a compiler
  hosts: kube_node
  become: true
  gather_facts: false
  tasks:
    - name: Install CUDA 12.8
      ansible.builtin.include_role:
        name: gpufleet.k8s.cuda
      vars:
        gpu_cuda_toolkits: ["12.8.1"]
      when: gpu_class | default('') == 'exclusive'
