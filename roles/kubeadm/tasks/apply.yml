---
- name: Write kubelet's config for the new release, before its package can restart it
  ansible.builtin.include_tasks: upgrade.yml
  when: "'upgrade_node' in __gpu_plan.kubeadm.steps"

- name: Install the Kubernetes packages
  gpufleet.k8s.internal_change_packages:
    work: "{{ __gpu_plan.kubeadm.packages }}"
    setup: "{{ __gpu_plan.package_setup }}"
  when: "'packages' in __gpu_plan.kubeadm.steps"

- name: Turn swap off
  ansible.builtin.include_tasks: swap.yml
  when: "'swap' in __gpu_plan.kubeadm.steps"

- name: Set the kernel up for pod networking
  ansible.builtin.include_tasks: kernel.yml
  when: "'kernel' in __gpu_plan.kubeadm.steps"

- name: Make SELinux permissive
  ansible.builtin.include_tasks: selinux.yml
  when: "'selinux' in __gpu_plan.kubeadm.steps"

# Carries out: firewall
- name: Open the node's ports in firewalld
  ansible.builtin.command:
    argv: "{{ item }}"
  loop: "{{ __gpu_plan.kubeadm.firewall | default([]) }}"
  register: __gpu_opened
  changed_when: __gpu_opened.stderr.count('ALREADY_ENABLED') < item | select('match', '--add-') | list | length

- name: Start kubelet at boot
  ansible.builtin.systemd_service:
    name: kubelet
    enabled: true
  when: "'enable' in __gpu_plan.kubeadm.steps"

- name: Make the missing Node again, with the subnet that the host's pods have
  gpufleet.k8s.internal_register_node:
    node: "{{ __gpu_plan.node }}"
    pod_subnets: "{{ __gpu_plan.kubeadm.pod_subnets }}"
  when: "'register' in __gpu_plan.kubeadm.steps"

- name: Remove the bridge that has an earlier Node's subnet
  gpufleet.k8s.internal_clean:
    work: "{{ __gpu_plan.kubeadm.old_bridge }}"
  when: "'old_bridge' in __gpu_plan.kubeadm.steps"

- name: Restart kubelet
  ansible.builtin.systemd_service:
    name: kubelet
    state: restarted
  when: "'restart' in __gpu_plan.kubeadm.steps"

- name: Restart kubelet on its new version
  gpufleet.k8s.internal_restart_kubelet:
    node: "{{ __gpu_plan.node }}"
    version: "{{ __gpu_plan.kubeadm.version }}"
  when: "'upgrade_kubelet' in __gpu_plan.kubeadm.steps"

- name: Create the cluster (usually 1 to 3 minutes)
  ansible.builtin.include_tasks: init.yml
  when: "'init' in __gpu_plan.kubeadm.steps"

- name: Deploy the pod network
  gpufleet.k8s.internal_deploy_network:
    wanted: "{{ __gpu_plan.kubeadm.objects }}"
  when: "'network' in __gpu_plan.kubeadm.steps"

- name: Clear the Node of the machine that had this name
  gpufleet.k8s.internal_clear_node:
    node: "{{ __gpu_plan.node }}"
  when: "'clear_node' in __gpu_plan.kubeadm.steps"

- name: Let the control plane take workloads
  gpufleet.k8s.internal_untaint_control_plane:
    node: "{{ __gpu_plan.node }}"
  when: "'untaint' in __gpu_plan.kubeadm.steps"

- name: Join as a further control plane
  ansible.builtin.include_tasks: control_plane.yml
  when: "'join_control_plane' in __gpu_plan.kubeadm.steps"

- name: Join the cluster, with a token that is deleted afterwards
  gpufleet.k8s.internal_join_cluster:
    plan: "{{ __gpu_plan.kubeadm }}"
  when: "'join' in __gpu_plan.kubeadm.steps"
