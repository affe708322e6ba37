---
- name: Rebuild the initramfs, if it has a copy of the old module
  gpufleet.k8s.internal_initramfs:
    tool: "{{ __gpu_driver.initramfs.tool }}"
    kernels: "{{ __gpu_driver.initramfs.kernels }}"
    only_with_driver: true
    record: "{{ __gpu_driver.old_module_record }}"
    only_warn: "{{ __gpu_driver.is_rollback | default(false) }}"  # this may be what failed, and the old driver works
  when: "'initramfs' in __gpu_driver.steps"
