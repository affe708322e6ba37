---
- name: Read the control planes, and plan
  ansible.builtin.import_playbook: plays/internal_preflight.yml
  vars:
    __gpu_job: renew_certificates

# A running control plane is not disturbed by this. But once they have expired, no etcd can rejoin the others until those
# have new ones too.
- name: Write new certificates, one control plane at a time
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'serving') }}"
  strategy: ansible.builtin.linear
  serial: 1
  gather_facts: false
  tags: always
  become: true
  any_errors_fatal: true
  tasks:
    - name: Renew them with kubeadm
      gpufleet.k8s.internal_certificates:
        renew: "{{ __gpu_plan.job.renewal.command }}"
        timeout: "{{ __gpu_plan.job.renewal.timeout }}"
      when: "'renew_certificates' in __gpu_plan.job.steps"

- name: Put them to use, one control plane at a time
  hosts: "{{ lookup('gpufleet.k8s.internal_hosts', 'serving') }}"
  strategy: ansible.builtin.linear
  serial: 1
  gather_facts: false
  tags: always
  become: true
  any_errors_fatal: true
  tasks:
    - name: Restart the static pods, and wait until the API server is ready (usually 1 to 2 minutes)
      gpufleet.k8s.internal_certificates:
        timeout: "{{ __gpu_plan.job.renewal.timeout }}"
      when: "'restart_control_plane' in __gpu_plan.job.steps"

    - name: Confirm that they are new and in use
      gpufleet.k8s.internal_confirm_certificates:
