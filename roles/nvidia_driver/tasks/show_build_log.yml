---
- name: Show this run's error
  gpufleet.k8s.internal_build_logs:
    output: "{{ ['msg', 'stdout', 'stderr'] | select('in', __gpu_failed) | map('extract', __gpu_failed) | join('\n') }}"
    seconds: "{{ now().timestamp() - __gpu_seen.time }}"
  vars:
    __gpu_failed: "{{ ansible_failed_result.results | default([]) | select('failed') | list | first | default(ansible_failed_result) }}"
