---
- name: Check the inventory and the tags
  ansible.builtin.import_playbook: plays/internal_inventory.yml
  vars:
    __gpu_job: status

- name: Report on the fleet, and change nothing
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'playbook') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  become: true
  vars:
    __gpu_job: status
    __gpu_layer: all
  tasks:
    - name: Observe
      ansible.builtin.import_role:
        name: gpufleet.k8s.internal_plan
        tasks_from: observe

    - name: Show the status
      gpufleet.k8s.internal_show_status:
      run_once: true
      register: __gpu_status

    - name: Fail on drift, if asked to
      ansible.builtin.fail:
        msg: "Not as the inventory says: {{ __gpu_status.failing | join(', ') }}."
      run_once: true
      when: __gpu_status.failing | length > 0
