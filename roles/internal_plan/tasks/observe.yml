---
- name: Read each host
  gpufleet.k8s.internal_observe:
    job: "{{ __gpu_job }}"
    only_class: "{{ __gpu_only_class }}"
  register: __gpu_seen
  no_log: true  # containerd's config and admin.conf hold secrets

- name: Read the hosts beyond this run that tell of the cluster
  gpufleet.k8s.internal_observe:
    job: "{{ __gpu_job }}"
  delegate_to: "{{ item }}"
  loop: "{{ query('gpufleet.k8s.internal_hosts', 'outside', layer=__gpu_layer, job=__gpu_job) }}"
  run_once: true
  register: __gpu_outside
  no_log: true
