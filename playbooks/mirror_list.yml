---
- name: Check the inventory and the tags
  ansible.builtin.import_playbook: plays/internal_inventory.yml
  vars:
    __gpu_playbook: mirror_list

- name: List what the inventory fetches from outside, and change nothing
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'playbook') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  become: true
  vars:
    __gpu_playbook: mirror_list
    __gpu_layer: "{{ 'host' if lookup('gpufleet.k8s.internal_hosts', 'playbook') == 'all' else 'all' }}"
  tasks:
    - name: Observe
      ansible.builtin.import_role:
        name: gpufleet.k8s.internal_plan
        tasks_from: observe

    - name: Show the list
      gpufleet.k8s.internal_show_mirror_list:
      run_once: true
