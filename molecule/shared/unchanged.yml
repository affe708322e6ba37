---
- name: Compare the hosts
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Require no file changed, no service restarted and at most 3 module calls
      ansible.builtin.command:
        argv: "{{ [lab_python, '-m', 'tests.scenarios.witness', 'compare'] + groups.all }}"
        chdir: "{{ lab_root }}"
      changed_when: false
