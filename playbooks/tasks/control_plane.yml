---
- name: Save a snapshot of etcd
  gpufleet.k8s.internal_save_snapshot:
    version: "{{ __gpu_plan.kubeadm.old_version }}"
  when: "'snapshot' in __gpu_plan.kubeadm.steps"

- name: Drain a control plane that has GPU pods, or gets a new containerd
  when: "'drain_first' in __gpu_plan.kubeadm.steps"
  block:
    - name: Wait until it may be out of service
      gpufleet.k8s.internal_take_turn:
        plans: "{{ [__gpu_plan] }}"
        max_unavailable: "{{ __gpu_fleet.max_unavailable }}"

    - name: Take the node out of service
      gpufleet.k8s.internal_take_out:
        node: "{{ __gpu_plan.node }}"
        outage: "{{ __gpu_plan.service }}"
        job_plan: "{{ __gpu_plan.job }}"

    - name: Role container_runtime, since kubeadm checks it
      ansible.builtin.include_role:
        name: gpufleet.k8s.container_runtime
        tasks_from: apply
      when: __gpu_plan.container_runtime.steps | length > 0

- name: Role kubeadm
  ansible.builtin.include_role:
    name: gpufleet.k8s.kubeadm
    tasks_from: upgrade
  when: "'upgrade_control_plane' in __gpu_plan.kubeadm.steps"

- name: Prove the node, which leaves room for the next
  ansible.builtin.include_tasks: proof.yml
  when: "'reopen' in __gpu_plan.kubeadm.steps"
