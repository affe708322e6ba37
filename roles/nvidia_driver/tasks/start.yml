---
- name: Install Fabric Manager
  gpufleet.k8s.internal_change_packages:
    work: "{{ __gpu_driver.fabric_packages }}"
    setup: "{{ __gpu_plan.package_setup }}"
  when: "'fabric_packages' in __gpu_driver.steps"

- name: Load the modules
  community.general.modprobe:
    name: "{{ item }}"
  loop: "{{ __gpu_driver.modules }}"
  when: __gpu_driver.steps | intersect(['install', 'load', 'reboot', 'unload', 'fabric']) | length > 0

- name: Load the modules for GPUDirect RDMA
  community.general.modprobe:
    name: "{{ item }}"
  loop: "{{ __gpu_driver.rdma_modules }}"
  when: "'rdma' in __gpu_driver.steps"

- name: No longer load them at boot
  ansible.builtin.file:
    path: "{{ __gpu_driver.rdma_file }}"
    state: absent
  when: "'remove_rdma' in __gpu_driver.steps"

- name: Remove the persistence daemon
  ansible.builtin.include_tasks: remove_units.yml
  when: "'remove_persistence' in __gpu_driver.steps"

# The systemd module would reload the daemon, which can cut running containers off from their GPUs.
- name: Start the driver's services at boot  # noqa: command-instead-of-module
  ansible.builtin.command:
    argv: "{{ ['systemctl', '--no-reload', 'enable', '--'] + __gpu_driver.enable }}"
  register: __gpu_enabled
  changed_when: "'Created symlink' in __gpu_enabled.stderr"
  when: __gpu_driver.enable is defined

# Carries out: persistence, resume
- name: Start them, and name the cause if one fails
  block:
    - name: Start them now
      ansible.builtin.systemd_service:
        name: "{{ item }}"
        state: started
      loop: "{{ __gpu_driver.start }}"
      register: __gpu_started
  rescue:
    - name: See whether the driver is at fault, since its daemons exit if it finds no card
      gpufleet.k8s.internal_confirm_driver:
        plan: "{{ __gpu_driver }}"
        verify: "{{ __gpu_plan.verify }}"

    - name: Blame the service
      ansible.builtin.fail:
        msg: "{{ __gpu_started.results | select('failed') | map(attribute='msg') | join(' ') }}"

- name: Forget that they were stopped
  ansible.builtin.file:
    path: "{{ __gpu_driver.stopped }}"
    state: absent
  when: __gpu_driver.stopped is defined

- name: Renew the links in /dev/char, as a module that is loaded anew may get another number
  ansible.builtin.systemd_service:
    name: gpufleet-dev-char
    state: restarted
  when: __gpu_driver.relink | default(false)

# Carries out: cdi
- name: Regenerate the CDI specs
  gpufleet.k8s.internal_cdi:
    path: "{{ item.key }}"
    flags: "{{ item.value }}"
  loop: "{{ __gpu_driver.cdi | default({}) | dict2items }}"
