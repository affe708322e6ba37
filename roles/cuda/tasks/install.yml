---
- name: Stage the installer
  ansible.builtin.include_role:
    name: gpufleet.k8s.internal_installer

# Without --toolkit it would install its bundled driver too. --override lets it go on with any gcc, or none.
- name: Run CUDA's installer
  ansible.builtin.command:
    argv: [sh, "{{ __gpu_installer }}", --silent, --toolkit, --override, --no-man-page, "--tmpdir={{ __gpu_installer | dirname }}"]
  changed_when: true

- name: Delete the installer, which is several gigabytes
  ansible.builtin.file:
    path: "{{ __gpu_installer }}"
    state: absent
