---
- name: Check the inventory and the tags
  ansible.builtin.import_playbook: plays/internal_inventory.yml
  vars:
    __gpu_job: kubeconfig

- name: Write a kubeconfig on the controller
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'playbook') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  become: true
  tasks:
    - name: Read the control planes
      gpufleet.k8s.internal_observe:
        job: kubeconfig
      register: __gpu_seen
      no_log: true  # admin.conf holds a key

    - name: Write that of the first one that answers
      gpufleet.k8s.internal_write_kubeconfig:
      run_once: true
