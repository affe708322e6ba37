---
# What a node that is in use does for a ready-made module, while it still serves.
- name: Install the build prerequisites
  gpufleet.k8s.internal_packages:
    work: "{{ __gpu_driver.prerequisites }}"
  when: "'prerequisites' in __gpu_driver.steps"

- name: Write the settings of DKMS
  ansible.builtin.include_role:
    name: gpufleet.k8s.internal_files
  vars:
    __gpu_files: "{{ __gpu_driver.prebuild.files }}"
  when: __gpu_driver.prebuild.files | length > 0

- name: Get the module ready-made
  ansible.builtin.import_tasks: prebuild.yml
