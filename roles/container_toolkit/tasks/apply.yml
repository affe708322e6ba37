---
- name: Install the container toolkit
  gpufleet.k8s.internal_change_packages:
    work: "{{ __gpu_plan.container_toolkit.packages }}"
    setup: "{{ __gpu_plan.package_setup }}"
  when: __gpu_plan.container_toolkit.steps | intersect(['install', 'hold']) | length > 0

- name: Confirm that the toolkit answers
  gpufleet.k8s.internal_confirm_toolkit:
    version: "{{ __gpu_plan.container_toolkit.version }}"

- name: Link the cards in /dev/char
  ansible.builtin.include_tasks: links.yml
  when: "'links' in __gpu_plan.container_toolkit.steps"

- name: Merge into the toolkit's config
  gpufleet.k8s.internal_configure_toolkit:
    isolate: "{{ __gpu_plan.container_toolkit.isolate }}"
  when: "'isolation' in __gpu_plan.container_toolkit.steps"
