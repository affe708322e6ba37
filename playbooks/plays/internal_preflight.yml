---
- name: Check the inventory
  hosts: all,localhost
  strategy: ansible.builtin.linear
  gather_facts: false
  tasks:
    - name: Require hosts to run on
      gpufleet.k8s.internal_check_inventory:
        job: "{{ __gpu_job | default('') }}"
      run_once: true

- name: Observe and plan
  hosts: kube_control_plane,kube_node
  strategy: ansible.builtin.linear
  gather_facts: false
  become: true
  tasks:
    - name: Preflight
      ansible.builtin.import_role:
        name: gpufleet.k8s.preflight
        rolespec_validate: false  # it would stop each host by itself; preflight shows all problems together

    - name: Claim the nodes, so that no other run works on them
      gpufleet.k8s.internal_claim_nodes:
        nodes: "{{ __gpu_fleet.claims }}"
      run_once: true
      any_errors_fatal: true
      when: not ansible_check_mode
