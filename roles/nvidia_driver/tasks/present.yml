---
# Staged first, so that a failed download leaves the host's present driver alone.
- name: Install the build prerequisites
  gpufleet.k8s.internal_change_packages:
    work: "{{ __gpu_driver.prerequisites }}"
    setup: "{{ __gpu_plan.package_setup }}"
  when: __gpu_driver.prerequisites is defined

- name: Install the package with the kernel's own modules that are needed
  gpufleet.k8s.internal_change_packages:
    work: "{{ __gpu_driver.kernel_modules }}"
    setup: "{{ __gpu_plan.package_setup }}"
  when: "'kernel_modules' in __gpu_driver.steps"

- name: Stage the installer
  ansible.builtin.include_role:
    name: gpufleet.k8s.internal_installer
  vars:
    __gpu_installer: "{{ __gpu_driver.installer }}"
  when: __gpu_driver.installer is defined and __gpu_driver.installer in __gpu_plan.installers and __gpu_prepared is not defined

- name: Build the module before the present driver is touched (usually 2 to 6 minutes)
  ansible.builtin.include_tasks: prebuild.yml
  when: >-
    (__gpu_driver.prebuild is defined and __gpu_prepared is not defined)
    or (__gpu_driver.trial is defined and not (__gpu_driver.trial.ahead and __gpu_prepared is defined))

# Carries out: signing, order, record
- name: Write our units and settings
  ansible.builtin.include_role:
    name: gpufleet.k8s.internal_files
  vars:
    __gpu_files: "{{ __gpu_driver.files }}"
  when: __gpu_driver.files is defined

- name: Build the module for kernels that lack it (usually 2 to 6 minutes each)
  ansible.builtin.include_tasks: build.yml
  vars:
    __gpu_building: "{{ __gpu_driver }}"
  when: "'build' in __gpu_driver.steps and 'install' not in __gpu_driver.steps"

- name: Keep nouveau and nova from loading
  ansible.builtin.include_tasks: blacklist.yml
  when: "'blacklist' in __gpu_driver.steps and __gpu_prepared is not defined"

- name: See to the initramfs before a reboot that is to load the installed driver
  ansible.builtin.import_tasks: initramfs.yml
  when: "'reboot' in __gpu_driver.steps and 'install' not in __gpu_driver.steps"

- name: Free the cards from other drivers (a reboot usually takes 3 to 15 minutes)
  ansible.builtin.include_tasks: free_cards.yml
  when: __gpu_driver.steps | intersect(['unload', 'reboot']) | length > 0

- name: Change the driver, and leave the desktop as it was found
  block:
    - name: Install the driver (usually 2 to 6 minutes, or 1 with a ready-made module)
      ansible.builtin.include_tasks: install.yml
      when: "'install' in __gpu_driver.steps"

    - name: Load the driver and start what goes with it
      ansible.builtin.include_tasks: start.yml
  always:
    - name: Start the display manager again
      ansible.builtin.systemd_service:
        name: "{{ __gpu_driver.display }}"
        state: started
      when: "'display' in __gpu_driver.steps"

- name: Confirm that nvidia-smi sees every card, and that CUDA starts
  gpufleet.k8s.internal_confirm_driver:
    plan: "{{ __gpu_driver }}"
    verify: "{{ __gpu_plan.verify }}"

- name: See to the initramfs, now that the driver works
  ansible.builtin.import_tasks: initramfs.yml
  when: "'reboot' not in __gpu_driver.steps or 'install' in __gpu_driver.steps"
