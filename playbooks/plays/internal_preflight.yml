---
- name: Check the inventory and the tags
  ansible.builtin.import_playbook: internal_inventory.yml

- name: Observe and plan
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'playbook') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  become: true
  vars:
    __gpu_layer: all
    __gpu_tagged_roles: "{{ __gpu_tags.roles }}"
    __gpu_sift: true
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: gpufleet.k8s.internal_plan
        tasks_from: plan

- name: Check the hosts that have work, and show the plan
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'checked') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  become: true
  tasks:
    - name: Offer each role's name as a tag
      ansible.builtin.meta: noop
      tags: [nvidia_driver, cuda, container_toolkit, container_runtime, kubeadm, scheduler_policy, device_plugin, node_class, verify]

    - name: Check
      ansible.builtin.import_role:
        name: gpufleet.k8s.internal_plan
        tasks_from: check
      tags: preflight

    - name: Claim the nodes, so that no other run works on them
      gpufleet.k8s.internal_claim_nodes:
        nodes: "{{ __gpu_fleet.claims }}"
      run_once: true
      any_errors_fatal: true
      when: not ansible_check_mode
