---
- name: Write the unit and the record
  ansible.builtin.include_role:
    name: gpufleet.k8s.internal_files
  vars:
    __gpu_files: "{{ __gpu_plan.node_class.files }}"
  when: __gpu_plan.node_class.files is defined

# The systemd module would reload the daemon, which can cut running containers off from their GPUs.
- name: Start it at boot  # noqa: command-instead-of-module
  ansible.builtin.command:
    argv: [systemctl, --no-reload, enable, gpufleet-layout.service]
    creates: /etc/systemd/system/multi-user.target.wants/gpufleet-layout.service
