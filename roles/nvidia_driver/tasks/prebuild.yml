---
- name: Write the settings of DKMS
  ansible.builtin.include_role:
    name: gpufleet.k8s.internal_files
  vars:
    __gpu_files: "{{ (__gpu_driver.prebuild if __gpu_driver.prebuild is defined else __gpu_driver.trial).files }}"
  when: __gpu_files | length > 0

- name: Build the module, on one host for all that are alike (usually 2 to 6 minutes)
  gpufleet.k8s.internal_prebuild:
    plan: "{{ __gpu_driver }}"
    setup: "{{ __gpu_plan.package_setup }}"
  register: __gpu_prebuilt
