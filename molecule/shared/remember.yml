---
- name: Remember the hosts
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Note their files, services and module calls
      ansible.builtin.command:
        argv: "{{ [lab_python, '-m', 'tests.scenarios.witness', 'remember'] + groups.all }}"
        chdir: "{{ lab_root }}"
      changed_when: true
