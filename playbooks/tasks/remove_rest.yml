---
- name: Remove the packages that we installed
  gpufleet.k8s.internal_change_packages:
    work: "{{ __gpu_plan.job.remove_packages }}"
    setup: "{{ __gpu_plan.package_setup }}"
  when: "'remove_packages' in __gpu_plan.job.steps"

- name: Remove our repositories and settings
  gpufleet.k8s.internal_clean:
    work: "{{ __gpu_plan.job.remove_files }}"
  when: "'remove_files' in __gpu_plan.job.steps"

- name: Take our labels and taints off the node
  gpufleet.k8s.internal_return_node:
    node: "{{ __gpu_plan.node }}"
    cordoned: "{{ __gpu_plan.job.stays_cordoned | default(false) }}"
  when: "'remove_labels' in __gpu_plan.job.steps"
