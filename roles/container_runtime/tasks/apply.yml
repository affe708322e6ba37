---
- name: Install the runtime
  gpufleet.k8s.internal_change_packages:
    work: "{{ __gpu_plan.container_runtime.packages }}"
    setup: "{{ __gpu_plan.package_setup }}"
  when: __gpu_plan.container_runtime.steps | intersect(['install', 'upgrade']) | length > 0

- name: Start it at boot
  ansible.builtin.systemd_service:
    name: "{{ __gpu_plan.container_runtime.unit }}"
    enabled: true
  when: __gpu_plan.container_runtime.steps | intersect(['install', 'upgrade', 'enable']) | length > 0

# Carries out: keep_memlock
- name: Write our units and settings
  ansible.builtin.include_role:
    name: gpufleet.k8s.internal_files
  vars:
    __gpu_files: "{{ __gpu_plan.container_runtime.files }}"
  when: __gpu_plan.container_runtime.files is defined

- name: Give it the system's limit on locked memory at its next start
  ansible.builtin.file:
    path: "{{ __gpu_plan.container_runtime.memlock_file }}"
    state: absent
  when: "'remove_memlock' in __gpu_plan.container_runtime.steps"

- name: Restart it with its unit's new settings
  ansible.builtin.systemd_service:
    name: "{{ __gpu_plan.container_runtime.unit }}"
    daemon_reload: true
    state: restarted
  when: __gpu_plan.container_runtime.steps | intersect(['proxy', 'memlock']) | length > 0

- name: Merge into its config, have it load that, and roll back if it suffers
  gpufleet.k8s.internal_configure_runtime:
    plan: "{{ __gpu_plan.container_runtime }}"
  when: "'configure' in __gpu_plan.container_runtime.steps"
