---
- name: Check that the plan's packages and files can be had
  gpufleet.k8s.internal_check_needs:
    plan: "{{ __gpu_fleet.hosts[inventory_hostname] | default({}) }}"
    job: "{{ __gpu_job }}"
  register: __gpu_plan

- name: Show the plan, or every problem
  gpufleet.k8s.internal_show_plan:
  run_once: true
  register: __gpu_announced

- name: Stop every host if any has a problem
  ansible.builtin.fail:
    msg: "{{ (__gpu_fleet.refusals + __gpu_plan.refusals + [__gpu_announced.missing_consent]) | select | unique | join('\n') }}"
  when: __gpu_fleet.refusals | length > 0 or __gpu_plan.refusals | length > 0
  any_errors_fatal: true
