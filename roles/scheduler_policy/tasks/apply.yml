---
- name: Deploy the extenders, and wait until they are ready
  gpufleet.k8s.internal_deploy_extenders:
    wanted: "{{ __gpu_fleet.extenders }}"
    plan: "{{ __gpu_fleet.hosts[__gpu_fleet.schedulers[0]].scheduler_policy }}"
    agents: "{{ __gpu_fleet.agents }}"
  delegate_to: "{{ __gpu_fleet.schedulers[0] }}"
  run_once: true

# Carries out: patch, restart, note
- name: Take the control planes in turn
  ansible.builtin.include_tasks: patch.yml
  loop: "{{ __gpu_fleet.schedulers }}"
  loop_control:
    loop_var: __gpu_scheduler
  when: __gpu_fleet.agents[__gpu_scheduler] == inventory_hostname

# Carries out: record
- name: Record the change where kubeadm upgrade will find it
  gpufleet.k8s.internal_record_scheduler:
    plan: "{{ __gpu_fleet.hosts[__gpu_fleet.schedulers[0]].scheduler_policy }}"
  delegate_to: "{{ __gpu_fleet.schedulers[0] }}"
  run_once: true

# Carries out: tool
- name: Install the classes' tools
  ansible.builtin.get_url:
    url: "{{ __gpu_plan.installers[item].url }}"
    dest: "{{ item }}"
    checksum: "{{ 'sha256:' ~ __gpu_plan.installers[item].sha256 if __gpu_plan.installers[item].sha256 else omit }}"
    mode: "0755"
  environment: "{{ __gpu_plan.package_setup.proxy }}"
  loop: "{{ __gpu_plan.scheduler_policy.tools | default([]) }}"
