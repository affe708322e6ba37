---
# No kubelet may be newer than an API server, so every control plane's static pods go first.
- name: Observe and plan
  ansible.builtin.import_playbook: plays/internal_preflight.yml
  vars:
    __gpu_job: upgrade_cluster

- name: See that every node can pull the new images
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'serving') }}"
  strategy: ansible.builtin.linear
  gather_facts: false
  tags: always
  any_errors_fatal: true
  tasks:
    - name: Pull them
      gpufleet.k8s.internal_try_images:
        node: "{{ __gpu_plan.node }}"
        images: "{{ __gpu_plan.kubeadm.images }}"
      when: __gpu_plan.kubeadm.images is defined

    - name: Try the proof's image
      gpufleet.k8s.internal_try_proof_image:
        node: "{{ __gpu_plan.node }}"
      when: "'prove' in __gpu_plan.verify.steps"

- name: Upgrade the control planes, one at a time
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'control_planes') }}"
  strategy: ansible.builtin.linear
  serial: 1
  gather_facts: false
  tags: always
  become: true
  tasks:
    - name: Upgrade it, or leave it closed with the reason
      block:
        - name: Upgrade its static pods
          ansible.builtin.import_tasks: tasks/control_plane.yml
      rescue:
        - name: Note the failure
          ansible.builtin.set_fact:
            __gpu_failure: "{{ ansible_failed_result.msg | default('see above') }}"

        - name: Put the reason on a node that stays out of service
          gpufleet.k8s.internal_note_failure:
            node: "{{ __gpu_plan.node }}"
            failure: "{{ __gpu_failure }}"
          when: __gpu_plan.kubeadm.steps | intersect(['drain_first', 'reopen']) | length > 0

    - name: Stop before the next
      ansible.builtin.fail:
        msg: "No further node is changed, because a control plane failed: {{ __gpu_failure }}"
      when: __gpu_failure is defined
      any_errors_fatal: true

- name: Give each node its kubelet
  ansible.builtin.import_playbook: plays/internal_turns.yml

- name: Report
  ansible.builtin.import_playbook: plays/internal_end.yml
