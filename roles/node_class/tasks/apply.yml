---
- name: Keep the other plugin off the node, and wait until it has gone
  gpufleet.k8s.internal_take_over:
    node: "{{ __gpu_plan.node }}"
    daemon_sets: "{{ __gpu_plan.node_class.foreign }}"
  when: "'takeover' in __gpu_plan.node_class.steps"

- name: Have the cards split at each boot
  ansible.builtin.include_tasks: keep_layout.yml
  when: "'keep_layout' in __gpu_plan.node_class.steps"

- name: Split the cards
  gpufleet.k8s.internal_split_cards:
  when: "'layout' in __gpu_plan.node_class.steps"

- name: Give the node back to whatever served it before
  gpufleet.k8s.internal_restore_labels:
    node: "{{ __gpu_plan.node }}"
  when: "'restore_labels' in __gpu_plan.node_class.steps"

- name: Label and taint the node
  gpufleet.k8s.internal_label_node:
    node: "{{ __gpu_plan.node }}"
    plan: "{{ __gpu_plan.node_class }}"
    unproven: "{{ 'prove' in __gpu_plan.verify.steps }}"
  when: "'label' in __gpu_plan.node_class.steps"

- name: Start the plugin again
  gpufleet.k8s.internal_unpark_plugin:
    node: "{{ __gpu_plan.node }}"
  when: "'unpark' in __gpu_plan.node_class.steps"
