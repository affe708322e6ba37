---
- name: Check the inventory
  hosts: all,localhost
  strategy: ansible.builtin.linear
  gather_facts: false
  tasks:
    - name: Require hosts to run on
      gpufleet.k8s.internal_check_inventory:
        any_group: true
      run_once: true

- name: Observe and plan
  hosts: all
  strategy: ansible.builtin.linear
  gather_facts: false
  become: true
  tasks:
    - name: Preflight
      ansible.builtin.import_role:
        name: gpufleet.k8s.internal_plan
      vars:
        __gpu_layer: host

- name: Apply the plan
  ansible.builtin.import_playbook: plays/internal_rollout.yml

- name: Prove and report
  hosts: all
  strategy: ansible.builtin.linear
  gather_facts: false
  become: true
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
