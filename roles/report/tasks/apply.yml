---
- name: Report, once
  run_once: true
  when: not ansible_check_mode and __gpu_fleet.hosts | length > 0
  block:
    - name: Show the result
      gpufleet.k8s.internal_show_result:
        fleet: "{{ __gpu_fleet }}"
        hosts_only: "{{ __gpu_hosts_only | default(false) }}"
      register: __gpu_reported

    - name: Publish the result
      ansible.builtin.set_stats:
        data:
          gpufleet_result: "{{ __gpu_reported.result }}"
        aggregate: false
