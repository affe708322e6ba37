---
- name: Report
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'playbook') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  tasks:
    - name: Remove what the classes in gpu_remove_classes run
      gpufleet.k8s.internal_remove_classes:
        names: "{{ __gpu_fleet.removed_classes }}"
      run_once: true
      when: __gpu_fleet.removed_classes | length > 0 and not ansible_check_mode

    - name: Remove the exporters that no node uses
      gpufleet.k8s.internal_remove_companions:
        names: "{{ __gpu_fleet.unused_companions }}"
      run_once: true
      when: __gpu_fleet.unused_companions | length > 0 and not ansible_check_mode

    - name: Give up the claim on the nodes
      gpufleet.k8s.internal_release_nodes:
        nodes: "{{ __gpu_fleet.claims }}"
      run_once: true
      when: not ansible_check_mode and not __gpu_fleet.destroys

    - name: Report
      ansible.builtin.import_role:
        name: gpufleet.k8s.report
        tasks_from: apply

- name: Fail the hosts that have a sick card
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'sick') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  tasks:
    - name: Say what was found, and what to do
      ansible.builtin.fail:
        msg: "{{ __gpu_plan.job.sick }}"
