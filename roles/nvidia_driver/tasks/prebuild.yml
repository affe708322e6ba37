---
- name: Build the module on one host for all that are alike, which takes some minutes
  gpufleet.k8s.internal_prebuild:
  register: __gpu_prebuilt
