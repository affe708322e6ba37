---
- name: Rebuild the initramfs, if it has a copy of the old module
  gpufleet.k8s.internal_initramfs:
    tool: "{{ __gpu_driver.initramfs.tool }}"
    kernels: "{{ __gpu_driver.initramfs.kernels }}"
    only_with_driver: true
  when: "'initramfs' in __gpu_driver.steps"
