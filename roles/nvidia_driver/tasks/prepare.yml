---
# What a node that is in use does to build the module, while it still serves.
- name: Install the build prerequisites
  gpufleet.k8s.internal_change_packages:
    work: "{{ __gpu_driver.prerequisites }}"
    setup: "{{ __gpu_plan.package_setup }}"
  when: "'prerequisites' in __gpu_driver.steps"

- name: Build the module
  ansible.builtin.import_tasks: prebuild.yml
