---
- name: Run with SELinux enforcing, and with a toolkit that does not exist
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run site.yml, which must fail
      ansible.builtin.command:
        argv: [ansible-playbook, -i, "{{ playbook_dir }}/inventory", site.yml, -e, gpu_toolkit_version=1.99.0 gpu_kubeadm_selinux=]
        chdir: "{{ lab_root }}"
      register: run
      changed_when: false  # which the next side effect checks
      failed_when: run.rc == 0

    - name: Require what the runs printed
      ansible.builtin.assert:
        that: item in run.stdout
        fail_msg: "No run printed: {{ item }}"
        quiet: true
      loop:
        - "el1: SELinux is enforcing"
        - "el1: dnf does not offer nvidia-container-toolkit 1.99.0-1"
