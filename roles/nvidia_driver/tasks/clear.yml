---
- name: Stop the services that hold the cards
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    state: stopped
  loop: "{{ __gpu_driver.stop }}"

- name: Unload the driver
  ansible.builtin.command:
    argv: [rmmod, "{{ item }}"]
    removes: /sys/module/{{ item }}
  loop: "{{ __gpu_driver.prebuild.unload if __gpu_tarballs else __gpu_driver.unload }}"
  register: __gpu_unloaded
  until: __gpu_unloaded is succeeded  # a desktop takes a moment to end
  retries: 5
  delay: 2

# Before the packages go: it would put back the files of theirs that it once replaced.
- name: Uninstall the .run driver
  ansible.builtin.command:
    argv: "{{ __gpu_busy + ['nvidia-uninstall', '--silent', '--no-x-check'] }}"
  changed_when: true
  when: "'uninstall' in __gpu_driver.steps"

- name: Remove the driver's packages
  gpufleet.k8s.internal_change_packages:
    work: "{{ __gpu_driver.remove_packages }}"
    setup: "{{ __gpu_plan.package_setup }}"
  when: "'remove_packages' in __gpu_driver.steps"
