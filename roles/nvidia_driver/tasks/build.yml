---
# __gpu_building is a plan of this role.
- name: Build the module with DKMS, and show its log if that fails
  block:
    - name: Build the module
      ansible.builtin.command:
        argv: "{{ __gpu_busy + item }}"
      loop: "{{ __gpu_building.builds | default([]) }}"
      changed_when: true
  rescue:
    - name: Show why
      ansible.builtin.include_tasks: show_build_log.yml

- name: Confirm that each kernel has the module
  gpufleet.k8s.internal_confirm_build:
    plan: "{{ __gpu_building }}"
