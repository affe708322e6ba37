---
# Finds sick cards. With gpu_health_action, it also closes their nodes (quarantine) or brings them back (repair).
- name: Read the cards' health, and plan
  ansible.builtin.import_playbook: plays/internal_preflight.yml
  vars:
    __gpu_job: health

- name: Close the sick nodes to new pods, all at once
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'quarantine') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  become: true
  tasks:
    - name: Read the host again, and close its node if it is still sick
      gpufleet.k8s.internal_quarantine:
        node: "{{ __gpu_plan.node }}"
        quarantine: "{{ __gpu_plan.job.quarantine }}"
      register: __gpu_closed
      when: "'quarantine' in __gpu_plan.job.steps"

- name: Repair them, a few at a time
  ansible.builtin.import_playbook: plays/internal_turns.yml
  vars:
    __gpu_job: health

- name: Report
  ansible.builtin.import_playbook: plays/internal_end.yml
  vars:
    __gpu_job: health
