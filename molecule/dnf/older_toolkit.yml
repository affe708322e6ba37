---
- name: Go back to an older toolkit
  ansible.builtin.import_playbook: ../../site.yml
  vars:
    gpu_toolkit_version: 1.19.1
    gpu_allow_drain: true

- name: See that an update of the system would not move it
  hosts: el1
  gather_facts: false
  become: true
  tasks:
    - name: Ask dnf, whose status 100 says that there are updates
      ansible.builtin.command: dnf --quiet check-update
      register: offered
      changed_when: false
      failed_when: offered.rc != 100

    - name: Require a kernel on offer, and nothing of NVIDIA's
      ansible.builtin.assert:
        that:
          - "'kernel-core' in offered.stdout and 'nvidia' not in offered.stdout"
          - lab_log is search('(?s)replacing 1.20.2.*a pod that asked for a GPU computed the right answer')
        quiet: true

    - name: Require that the install took the packages that were fetched before, which then leave the cache
      ansible.builtin.find:
        paths: /var/cache/dnf
        patterns: "*nvidia*.rpm"
        recurse: true
      register: cached
      failed_when: cached.matched > 0
