---
- name: Note the attempt on the node, so that it is not repeated without end
  gpufleet.k8s.internal_note_repair:
    node: "{{ __gpu_plan.node }}"
    repair: "{{ __gpu_plan.job.repair }}"
  when: __gpu_plan.job.repair is defined

- name: Reset the cards
  gpufleet.k8s.internal_reset_cards:
    cards: "{{ __gpu_plan.job.reset_cards.cards }}"
    stop: "{{ __gpu_plan.job.reset_cards.stop }}"
  when: "'reset_cards' in __gpu_plan.job.steps"

- name: Restart the device plugin
  gpufleet.k8s.internal_restart_plugin:
    node: "{{ __gpu_plan.node }}"
    daemon_sets: "{{ __gpu_plan.verify.daemon_sets }}"
  when: "'restart_plugin' in __gpu_plan.job.steps"
