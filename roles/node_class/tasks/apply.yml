---
- name: Keep the other plugin off the node, and wait until it has gone
  gpufleet.k8s.internal_node:
    step: take_over
  when: "'takeover' in __gpu_plan.node_class.steps"

- name: Have the cards split at each boot
  ansible.builtin.include_tasks: keep_layout.yml
  when: "'keep_layout' in __gpu_plan.node_class.steps"

- name: Split the cards
  gpufleet.k8s.internal_layout:
  when: "'layout' in __gpu_plan.node_class.steps"

- name: Give the node back to whatever served it before
  gpufleet.k8s.internal_node:
    step: give_back
  when: "'give_back' in __gpu_plan.node_class.steps"

- name: Label and taint the node
  gpufleet.k8s.internal_node:
    step: "{{ 'unpark' if 'unpark' in __gpu_plan.node_class.steps else 'mark' }}"
  when: __gpu_plan.node_class.steps | intersect(['mark', 'unpark']) | length > 0
