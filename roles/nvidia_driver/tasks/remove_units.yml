---
- name: Stop and disable our units  # noqa: command-instead-of-module
  ansible.builtin.command:
    argv: "{{ ['systemctl', '--no-reload', '--now', 'disable', '--'] + __gpu_driver.remove_units }}"
  changed_when: true
  when: __gpu_driver.remove_units | length > 0

- name: Remove our files
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ __gpu_driver.remove_files }}"
