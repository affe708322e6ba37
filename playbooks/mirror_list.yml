---
- name: Check the inventory
  hosts: all,localhost
  strategy: ansible.builtin.linear
  gather_facts: false
  tasks:
    - name: Require hosts to run on
      gpufleet.k8s.internal_check_inventory:
        any_group: true
      run_once: true

- name: List what the inventory fetches from outside, and change nothing
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'everyone') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  become: true
  vars:
    __gpu_layer: "{{ 'host' if lookup('gpufleet.k8s.internal_hosts', 'everyone') == 'all' else 'all' }}"
  tasks:
    - name: Observe
      ansible.builtin.import_role:
        name: gpufleet.k8s.internal_plan
        tasks_from: observe

    - name: Show the list
      gpufleet.k8s.internal_show_mirror_list:
      run_once: true
      register: __gpu_mirror_list

    - name: Publish the list
      ansible.builtin.set_stats:
        data:
          gpufleet_mirror_list: "{{ __gpu_mirror_list.listed }}"
        aggregate: false
      run_once: true
