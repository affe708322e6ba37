---
- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start bare hosts
      ansible.builtin.command:
        argv: "{{ lab_command + ['up'] + groups.all }}"
        chdir: "{{ lab_root }}"
      changed_when: true
