---
# Observes and plans __gpu_layer, a role's name or "all". Leaves each host its plan in __gpu_plan.
- name: Observe
  ansible.builtin.import_tasks: observe.yml

- name: Read the cluster and plan
  gpufleet.k8s.internal_plan:
    layer: "{{ __gpu_layer }}"
    job: "{{ __gpu_job | default('') }}"
    tagged: "{{ __gpu_tagged_roles | default([]) }}"
  run_once: true
  register: __gpu_fleet

- name: Check that the plan's packages and files can be had
  gpufleet.k8s.internal_check_needs:
    plan: "{{ __gpu_fleet.hosts[inventory_hostname] | default({}) }}"
    job: "{{ __gpu_job | default('') }}"
  register: __gpu_plan

- name: Show the plan, or every problem
  gpufleet.k8s.internal_show_plan:
    fleet: "{{ __gpu_fleet }}"
  run_once: true
  register: __gpu_announced

- name: Publish the plan
  ansible.builtin.set_stats:
    data:
      gpufleet_plan: "{{ __gpu_announced.plan }}"
    aggregate: false
  run_once: true

- name: Stop every host if any has a problem
  ansible.builtin.fail:
    msg: "{{ (__gpu_fleet.refusals + __gpu_plan.refusals + [__gpu_announced.missing_consent]) | select | unique | join('\n') }}"
  when: __gpu_fleet.refusals | length > 0 or __gpu_plan.refusals | length > 0
  any_errors_fatal: true
