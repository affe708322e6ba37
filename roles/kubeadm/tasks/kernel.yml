---
- name: Install the package that has the modules
  gpufleet.k8s.internal_change_packages:
    work: "{{ __gpu_plan.kubeadm.kernel_modules }}"
    setup: "{{ __gpu_plan.package_setup }}"
  when: "'kernel_modules' in __gpu_plan.kubeadm.steps"

- name: Load the modules at boot
  ansible.builtin.copy:
    src: modules.conf
    dest: /etc/modules-load.d/gpufleet.conf
    mode: "0644"

- name: Set the sysctls at boot
  ansible.builtin.copy:
    src: sysctl.conf
    dest: /etc/sysctl.d/99-zz-gpufleet.conf  # after 99-sysctl.conf, where hardened hosts turn forwarding off
    mode: "0644"

- name: Load the modules now
  community.general.modprobe:
    name: "{{ item }}"
  loop: "{{ __gpu_plan.kubeadm.missing_modules }}"

- name: Set the sysctls now
  ansible.builtin.command:
    argv: [sysctl, -p, /etc/sysctl.d/99-zz-gpufleet.conf]
  changed_when: true
  when: __gpu_plan.kubeadm.sysctls_differ
