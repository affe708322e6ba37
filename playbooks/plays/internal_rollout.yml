---
- name: Set up new hosts, side by side
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'new') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  become: true
  tasks:
    - name: Let each host finish or fail by itself
      block:
        - name: Apply the plan
          ansible.builtin.import_tasks: ../tasks/roles.yml
      rescue:
        - name: Roll back
          ansible.builtin.include_tasks: ../tasks/rollback.yml

        - name: Stop this host
          ansible.builtin.fail:
            msg: "{{ __gpu_failure }}"

- name: Tell the schedulers of the extenders
  ansible.builtin.import_playbook: internal_schedulers.yml

- name: Prove the new hosts
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'new') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  become: true
  tasks:
    - name: Prove the result
      ansible.builtin.import_tasks: ../tasks/proof.yml

- name: Change the nodes that only get other labels or taints
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'relabelled') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  tasks:
    - name: Label and taint them all
      gpufleet.k8s.internal_relabel_nodes:
        plans: "{{ ansible_play_batch | map('extract', __gpu_fleet.hosts) | list }}"
      run_once: true

- name: Change hosts that are in use
  ansible.builtin.import_playbook: internal_turns.yml
