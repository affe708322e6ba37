---
lab_python: "{{ ansible_playbook_python }}"
lab_root: "{{ lookup('ansible.builtin.env', 'MOLECULE_PROJECT_DIRECTORY') }}"
lab_command: "{{ ([] if lookup('ansible.builtin.pipe', 'id -u') == '0' else ['sudo']) + [lab_python, '-B', '-m', 'lab'] }}"
lab_log: "{{ lookup('ansible.builtin.file', lookup('ansible.builtin.env', 'ANSIBLE_LOG_PATH')) }}"
