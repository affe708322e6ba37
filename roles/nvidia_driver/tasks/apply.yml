---
- name: Give the host a working driver
  ansible.builtin.include_tasks: present.yml
  when: "'remove_driver' not in __gpu_driver.steps"

- name: Take the driver away
  ansible.builtin.include_tasks: absent.yml
  when: "'remove_driver' in __gpu_driver.steps"
