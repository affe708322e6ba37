---
- name: Install what the installer needs
  gpufleet.k8s.internal_change_packages:
    work: "{{ __gpu_plan.cuda.packages }}"
    setup: "{{ __gpu_plan.package_setup }}"
  when: __gpu_plan.cuda.packages is defined

# Carries out: install, default
- name: Install each release, and put the link back even if one fails
  block:
    - name: Install a release (usually 5 to 15 minutes)
      ansible.builtin.include_tasks: install.yml
      loop: "{{ __gpu_plan.cuda.installers | default([]) }}"
      loop_control:
        loop_var: __gpu_installer
  always:
    - name: Link /usr/local/cuda to the default release
      ansible.builtin.file:
        src: "{{ __gpu_plan.cuda.link }}"
        dest: /usr/local/cuda
        state: link
        follow: false
        force: true

- name: Write our units and settings
  ansible.builtin.include_role:
    name: gpufleet.k8s.internal_files
  vars:
    __gpu_files: "{{ __gpu_plan.cuda.files }}"
  when: __gpu_plan.cuda.files is defined

- name: Renew the linker's cache
  ansible.builtin.command:
    argv: [ldconfig]
  changed_when: true

- name: Confirm each release with nvcc -V
  gpufleet.k8s.internal_confirm_cuda:
    plan: "{{ __gpu_plan.cuda }}"
