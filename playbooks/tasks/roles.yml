---
# Each role is entered only where its part of the plan has work.
# Carries out: keep_drained
- name: Take the node out of service, as far as the plan needs
  gpufleet.k8s.internal_take_out:
    node: "{{ __gpu_plan.node }}"
    outage: "{{ __gpu_plan.service }}"
    job_plan: "{{ __gpu_plan.job }}"
  register: __gpu_taken_out
  when: __gpu_plan.service.values() | select | list | length > 0 or 'stop_plugin' in __gpu_plan.job.steps

- name: Clear what the old plugin left on the host, if the node leaves its class
  gpufleet.k8s.internal_clean:
    work: "{{ __gpu_plan.job.leftovers }}"
  when: "'stop_plugin' in __gpu_plan.job.steps"

- name: Let pods share the cards
  gpufleet.k8s.internal_clean:
    work: "{{ __gpu_plan.job.compute_mode }}"
  when: "'compute_mode' in __gpu_plan.job.steps"

# Carries out: undo_layout
- name: Make the cards whole again, if the node leaves the class mig
  gpufleet.k8s.internal_undo_layout:
    node_class: "{{ __gpu_plan.job.layout_class }}"
  when: "'remove_layout' in __gpu_plan.job.steps"

- name: Repair, only in health.yml
  ansible.builtin.include_tasks: repair.yml
  when: __gpu_plan.job.repair is defined or 'restart_plugin' in __gpu_plan.job.steps

- name: Run the operator's own tasks, only in maintenance.yml
  ansible.builtin.include_tasks: own_tasks.yml
  when: "'own_tasks' in __gpu_plan.job.steps"

- name: Reboot, only in maintenance.yml and health.yml (usually 3 to 15 minutes)
  ansible.builtin.reboot:
    msg: Rebooting for maintenance
    reboot_timeout: 1800  # a GPU server can take a quarter of an hour
  when: "'reboot' in __gpu_plan.job.steps"

- name: Leave the cluster, only in remove_node.yml and reset.yml
  ansible.builtin.include_tasks: reset_kubeadm.yml
  when: __gpu_plan.job.steps | intersect(['reset_kubeadm', 'forget_node', 'remove_member']) | length > 0

# Whichever task changes packages first, from here on, also mends the package sources.
# Carries out: disable_sources
- name: Role nvidia_driver, for NVIDIA cards
  ansible.builtin.include_role:
    name: gpufleet.k8s.nvidia_driver
    tasks_from: apply
  when: __gpu_plan.nvidia_driver.steps | length > 0

- name: Role cuda, if toolkits are named
  ansible.builtin.include_role:
    name: gpufleet.k8s.cuda
    tasks_from: apply
  when: __gpu_plan.cuda.steps | length > 0

- name: Role container_toolkit, for NVIDIA cards
  ansible.builtin.include_role:
    name: gpufleet.k8s.container_toolkit
    tasks_from: apply
  when: __gpu_plan.container_toolkit.steps | length > 0

- name: Role container_runtime
  ansible.builtin.include_role:
    name: gpufleet.k8s.container_runtime
    tasks_from: apply
  when: __gpu_plan.container_runtime.steps | length > 0

- name: Compute on the cards from a container, only in host.yml
  gpufleet.k8s.internal_prove_container:
    runtime: "{{ __gpu_plan.container_runtime }}"
    in_service: "{{ __gpu_plan.steps | length == 0 }}"
  when: __gpu_plan.container_proof

- name: Role kubeadm, in a cluster
  ansible.builtin.include_role:
    name: gpufleet.k8s.kubeadm
    tasks_from: apply
  when: __gpu_plan.kubeadm.steps | length > 0

- name: Role device_plugin, for a node of a class
  ansible.builtin.include_role:
    name: gpufleet.k8s.device_plugin
    tasks_from: apply
  when: __gpu_plan.device_plugin.steps | length > 0

- name: Role node_class, for a node of a class
  ansible.builtin.include_role:
    name: gpufleet.k8s.node_class
    tasks_from: apply
  when: __gpu_plan.node_class.steps | length > 0

- name: Take away the rest of what we added, only in remove_node.yml and reset.yml
  ansible.builtin.include_tasks: remove_rest.yml
  when: __gpu_plan.job.steps | intersect(['remove_packages', 'remove_files', 'remove_labels']) | length > 0
