---
- name: Observe and plan
  ansible.builtin.import_playbook: internal_preflight.yml

- name: Clean the hosts that need no drain, side by side
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'new') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  become: true
  any_errors_fatal: true  # a cluster's control planes go only after all its workers
  tasks:
    - name: Apply the plan
      ansible.builtin.import_tasks: ../tasks/roles.yml

- name: Clean the others in turn
  ansible.builtin.import_playbook: internal_turns.yml

- name: Take the extenders of removed classes out of the schedulers
  ansible.builtin.import_playbook: internal_schedulers.yml

- name: Report
  ansible.builtin.import_playbook: internal_end.yml
