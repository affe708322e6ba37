---
# What a node that is in use does to build the module, while it still serves.
- name: Install the build prerequisites
  gpufleet.k8s.internal_packages:
    work: "{{ __gpu_driver.prerequisites }}"
  when: "'prerequisites' in __gpu_driver.steps"

- name: Write the settings of DKMS
  ansible.builtin.include_role:
    name: gpufleet.k8s.internal_files
  vars:
    __gpu_files: "{{ (__gpu_driver.prebuild if __gpu_driver.prebuild is defined else __gpu_driver.trial).files }}"
  when: __gpu_files | length > 0

- name: Build the module
  ansible.builtin.import_tasks: prebuild.yml
