---
- name: Remove the driver, and leave the desktop running
  block:
    - name: Unload and uninstall it
      ansible.builtin.include_tasks: clear.yml

    - name: Remove the source of a ready-made module
      gpufleet.k8s.internal_dkms:
        step: sweep
      when: __gpu_driver.sweep

    - name: Remove what we put beside it
      ansible.builtin.include_tasks: remove_units.yml
  always:
    - name: Start the display manager again
      ansible.builtin.systemd_service:
        name: "{{ __gpu_driver.display }}"
        state: started
      when: "'display' in __gpu_driver.steps"

- name: Rebuild the initramfs, without the blacklist
  gpufleet.k8s.internal_initramfs:
    tool: "{{ __gpu_driver.initramfs.tool }}"
    kernels: "{{ __gpu_driver.initramfs.kernels }}"
  when: __gpu_driver.initramfs is defined

- name: Confirm that the driver is gone
  gpufleet.k8s.internal_confirm_driver_gone:

- name: Remove our record of it, last, so that a run that is cut off is finished by the next
  ansible.builtin.file:
    path: "{{ __gpu_driver.record }}"
    state: absent
