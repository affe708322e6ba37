---
# Carries out: deploy, scheduler, isolation
- name: Deploy what each class needs in the cluster
  gpufleet.k8s.internal_deploy_plugins:
    plans: "{{ ansible_play_batch | select('in', __gpu_fleet.hosts) | map('extract', __gpu_fleet.hosts) | list }}"
  run_once: true
  when: __gpu_prepared is not defined

# Carries out: rescale
- name: Replace the plugin's pods on this node
  gpufleet.k8s.internal_replace_plugin:
    node: "{{ __gpu_plan.node }}"
    daemon_sets: "{{ __gpu_plan.device_plugin.daemon_sets }}"
  when: "'replace' in __gpu_plan.device_plugin.steps"
