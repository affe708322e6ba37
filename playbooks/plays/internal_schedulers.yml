---
- name: Change the schedulers' extenders
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'agents') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  become: true
  tasks:
    - name: Scheduler
      ansible.builtin.include_role:
        name: gpufleet.k8s.scheduler_policy
        tasks_from: apply
