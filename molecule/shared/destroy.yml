---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the lab
      ansible.builtin.command:
        argv: "{{ lab_command + ['down'] }}"
        chdir: "{{ lab_root }}"
      changed_when: true
