---
- name: Install, and show the logs if that fails
  block:
    - name: Clear the way
      ansible.builtin.include_tasks: clear.yml

    - name: Install with the ready-made module
      when: __gpu_tarballs | length > 0
      block:
        - name: Run NVIDIA's installer, for all but the module
          ansible.builtin.command:
            argv: "{{ __gpu_busy + __gpu_prebuilt.installer + __gpu_driver.prebuild.flags }}"
            expand_argument_vars: false
          environment: "{{ __gpu_installer_environment }}"
          changed_when: true

        - name: Install the module and its source into DKMS
          gpufleet.k8s.internal_dkms:
            step: load
            version: "{{ __gpu_driver.version }}"
            tarballs: "{{ __gpu_tarballs }}"
          register: __gpu_loading

    - name: Run NVIDIA's installer, which builds the module
      ansible.builtin.command:
        argv: "{{ __gpu_busy + ['sh', __gpu_driver.installer] + __gpu_driver.flags }}"
        expand_argument_vars: false
      environment: "{{ __gpu_installer_environment }}"
      changed_when: true
      when: __gpu_driver.installer is defined and (__gpu_tarballs | length == 0 or __gpu_loading.doubt | length > 0)

    - name: Install the driver's packages, which build the module
      gpufleet.k8s.internal_change_packages:
        work: "{{ __gpu_driver.packages }}"
        setup: "{{ __gpu_plan.package_setup }}"
      when: __gpu_driver.packages is defined
  rescue:
    - name: Start the services that were stopped, for the old driver if it is still there  # noqa: command-instead-of-module
      ansible.builtin.command:
        argv: "{{ ['systemctl', 'start', '--no-block', '--'] + __gpu_driver.stop }}"
      changed_when: true
      when: __gpu_driver.stop | length > 0

    - name: Show why
      ansible.builtin.include_tasks: show_build_log.yml

- name: Remove the source of an earlier ready-made module
  gpufleet.k8s.internal_dkms:
    step: sweep
    version: "{{ __gpu_driver.version }}"
  when: __gpu_driver.sweep

- name: Build for the kernel that boots next, and confirm the build
  ansible.builtin.include_tasks: build.yml
  vars:
    __gpu_building: "{{ __gpu_driver }}"
