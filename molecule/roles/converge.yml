---
- name: The play of the role preflight
  ansible.builtin.import_playbook: ../../examples/roles/preflight.yml

- name: The play of the role nvidia_driver
  ansible.builtin.import_playbook: ../../examples/roles/nvidia_driver.yml

- name: The play of the role cuda
  ansible.builtin.import_playbook: ../../examples/roles/cuda.yml

- name: The play of the role container_toolkit
  ansible.builtin.import_playbook: ../../examples/roles/container_toolkit.yml

- name: The play of the role container_runtime
  ansible.builtin.import_playbook: ../../examples/roles/container_runtime.yml

- name: The play of the role kubeadm
  ansible.builtin.import_playbook: ../../examples/roles/kubeadm.yml

- name: The play of the role device_plugin
  ansible.builtin.import_playbook: ../../examples/roles/device_plugin.yml

- name: The play of the role node_class
  ansible.builtin.import_playbook: ../../examples/roles/node_class.yml

- name: The play of the role scheduler_policy
  ansible.builtin.import_playbook: ../../examples/roles/scheduler_policy.yml

- name: The play of the role verify
  ansible.builtin.import_playbook: ../../examples/roles/verify.yml

- name: The play of the role report
  ansible.builtin.import_playbook: ../../examples/roles/report.yml
