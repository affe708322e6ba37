---
- name: Observe
  ansible.builtin.import_tasks: observe.yml

- name: Read the cluster and plan
  gpufleet.k8s.internal_plan:
    layer: "{{ __gpu_layer }}"
    job: "{{ __gpu_job }}"
    tagged: "{{ __gpu_tagged_roles | default([]) }}"
    sift: "{{ __gpu_sift | default(false) }}"
  run_once: true
  register: __gpu_fleet
