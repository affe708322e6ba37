---
- name: Converge
  ansible.builtin.import_playbook: ../../playbooks/host.yml
