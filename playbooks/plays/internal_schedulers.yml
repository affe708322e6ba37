---
- name: Change the schedulers' extenders
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'agents') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  become: true
  tasks:
    - name: Role scheduler_policy, for a class with an extender
      ansible.builtin.include_role:
        name: gpufleet.k8s.scheduler_policy
        tasks_from: apply
