---
- name: Set up new hosts, side by side
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'new') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  become: true
  tasks:
    - name: Apply the plan
      ansible.builtin.import_tasks: ../tasks/layers.yml

- name: Tell the schedulers of the extenders
  ansible.builtin.import_playbook: internal_schedulers.yml

- name: Prove the new hosts
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'new') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  become: true
  tasks:
    - name: Prove the result
      ansible.builtin.import_tasks: ../tasks/proof.yml

- name: Change hosts that are in use
  ansible.builtin.import_playbook: internal_turns.yml
