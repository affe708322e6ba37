---
- name: Report
  hosts: kube_control_plane,kube_node
  strategy: ansible.builtin.linear
  gather_facts: false
  tasks:
    - name: Remove what the classes in gpu_remove_classes run
      gpufleet.k8s.internal_stacks:
      run_once: true
      when: __gpu_fleet.retire | length > 0 and not ansible_check_mode

    - name: Give up the claim on the nodes
      gpufleet.k8s.internal_turn:
        step: release
      run_once: true
      when: not ansible_check_mode

    - name: Report
      ansible.builtin.import_role:
        name: gpufleet.k8s.report
        tasks_from: apply
