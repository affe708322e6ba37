---
- name: Show the result
  gpufleet.k8s.internal_show_result:
    hosts_only: "{{ __gpu_hosts_only | default(false) }}"
  run_once: true
  when: not ansible_check_mode and __gpu_fleet.hosts | length > 0
