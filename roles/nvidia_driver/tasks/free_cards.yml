---
- name: Unload them
  community.general.modprobe:
    name: "{{ item }}"
    state: absent
  loop: "{{ __gpu_driver.rivals | default([]) }}"
  when: "'unload' in __gpu_driver.steps"

- name: Reboot
  ansible.builtin.reboot:
    msg: Rebooting for the NVIDIA driver
    reboot_timeout: 1800  # a GPU server can take a quarter of an hour
  when: "'reboot' in __gpu_driver.steps"

- name: Confirm that the cards are free
  gpufleet.k8s.internal_confirm_cards_free:
    plan: "{{ __gpu_driver }}"
