---
- name: Tell this scheduler of the extenders, and roll back if it suffers
  gpufleet.k8s.internal_patch_scheduler:
    node: "{{ __gpu_fleet.hosts[__gpu_scheduler].node }}"
    plan: "{{ __gpu_fleet.hosts[__gpu_scheduler].scheduler_policy }}"
  delegate_to: "{{ __gpu_scheduler }}"
  any_errors_fatal: true
