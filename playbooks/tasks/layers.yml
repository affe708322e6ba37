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

- name: Clear what the old plugin left on the host
  gpufleet.k8s.internal_clean:
    work: "{{ __gpu_plan.job.leftovers }}"
  when: "'stop_plugin' in __gpu_plan.job.steps"

- name: Let pods share the cards
  gpufleet.k8s.internal_clean:
    work: "{{ __gpu_plan.job.compute_mode }}"
  when: "'compute_mode' in __gpu_plan.job.steps"

# Carries out: undo_layout
- name: Make the cards whole again
  gpufleet.k8s.internal_undo_layout:
    node_class: "{{ __gpu_plan.job.layout_class }}"
  when: "'remove_layout' in __gpu_plan.job.steps"

- name: Reboot
  ansible.builtin.reboot:
    msg: Rebooting for maintenance
    reboot_timeout: 1800  # a GPU server can take a quarter of an hour
  when: "'reboot' in __gpu_plan.job.steps"

- name: Leave the cluster
  ansible.builtin.include_tasks: reset_kubeadm.yml
  when: "'reset_kubeadm' in __gpu_plan.job.steps"

# Whichever task changes packages first, from here on, also mends the package sources.
# Carries out: disable_sources
- name: Driver
  ansible.builtin.include_role:
    name: gpufleet.k8s.nvidia_driver
    tasks_from: apply
  when: __gpu_plan.nvidia_driver.steps | length > 0

- name: CUDA
  ansible.builtin.include_role:
    name: gpufleet.k8s.cuda
    tasks_from: apply
  when: __gpu_plan.cuda.steps | length > 0

- name: Container toolkit
  ansible.builtin.include_role:
    name: gpufleet.k8s.container_toolkit
    tasks_from: apply
  when: __gpu_plan.container_toolkit.steps | length > 0

- name: Container runtime
  ansible.builtin.include_role:
    name: gpufleet.k8s.container_runtime
    tasks_from: apply
  when: __gpu_plan.container_runtime.steps | length > 0

- name: Compute on the cards from a container, where no pod will
  gpufleet.k8s.internal_prove_container:
    runtime: "{{ __gpu_plan.container_runtime }}"
    in_service: "{{ __gpu_plan.steps | length == 0 }}"
  when: __gpu_plan.container_proof

- name: Cluster membership
  ansible.builtin.include_role:
    name: gpufleet.k8s.kubeadm
    tasks_from: apply
  when: __gpu_plan.kubeadm.steps | length > 0

- name: Device plugin
  ansible.builtin.include_role:
    name: gpufleet.k8s.device_plugin
    tasks_from: apply
  when: __gpu_plan.device_plugin.steps | length > 0

- name: Labels and taints
  ansible.builtin.include_role:
    name: gpufleet.k8s.node_class
    tasks_from: apply
  when: __gpu_plan.node_class.steps | length > 0

- name: Take away the rest of what we added
  ansible.builtin.include_tasks: remove_rest.yml
  when: __gpu_plan.job.steps | intersect(['remove_packages', 'remove_files', 'remove_labels']) | length > 0
