---
- name: Take the hosts of the hami class from bare to proven, and no other worker
  ansible.builtin.import_playbook: site.yml
  vars:
    __gpu_only_class: hami
