---
- name: Check the inventory and the tags, on the controller
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'inventory') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tasks:
    # The name of an imported file is evaluated before Ansible sets its output up, which this lookup needs.
    - name: Check them
      ansible.builtin.import_tasks: "{{ lookup('gpufleet.k8s.internal_quiet_output', '../tasks/inventory.yml') }}"
