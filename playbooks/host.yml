---
# Prepares GPU servers with no Kubernetes. Its roles, in their order: nvidia_driver, cuda, container_toolkit and
# container_runtime. tasks/roles.yml calls them.
- name: Check the inventory and the tags
  ansible.builtin.import_playbook: plays/internal_inventory.yml
  vars:
    __gpu_playbook: host

- name: Observe and plan
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'playbook') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  become: true
  vars:
    __gpu_playbook: host
    __gpu_tagged_roles: "{{ __gpu_tags.roles }}"
  tasks:
    - name: Offer each role's name as a tag
      ansible.builtin.meta: noop
      tags: [nvidia_driver, cuda, container_toolkit, container_runtime]

    - name: Preflight
      ansible.builtin.import_role:
        name: gpufleet.k8s.internal_plan
      vars:
        __gpu_layer: host

- name: Apply the plan
  ansible.builtin.import_playbook: plays/internal_rollout.yml
  vars:
    __gpu_playbook: host

- name: Prove and report
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'playbook') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  become: true
  vars:
    __gpu_playbook: host
  tasks:
    - name: Compute on the cards from a container, on the hosts that needed no change
      gpufleet.k8s.internal_prove_container:
        runtime: "{{ __gpu_plan.container_runtime }}"
        in_service: true
      when: __gpu_plan.container_proof and __gpu_plan.steps | length == 0 and not ansible_check_mode

    - name: Report
      ansible.builtin.import_role:
        name: gpufleet.k8s.report
        tasks_from: apply
      vars:
        __gpu_hosts_only: true
