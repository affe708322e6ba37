---
- name: Write the blacklist
  ansible.builtin.include_role:
    name: gpufleet.k8s.internal_files
  vars:
    __gpu_files: "{{ __gpu_driver.blacklist }}"

- name: Rebuild the initramfs, which would load nouveau or nova before the blacklist is seen
  gpufleet.k8s.internal_initramfs:
    tool: "{{ __gpu_driver.initramfs.tool }}"
    kernels: "{{ __gpu_driver.initramfs.kernels }}"
    record: "{{ __gpu_driver.blacklisting_record }}"
  when: __gpu_driver.initramfs is defined
