---
# Updates the system's packages on a drained node. See docs/how-to/maintenance.md.
# The packages of Kubernetes and of the container toolkit that gpufleet.k8s installed are held, and stay as they are.
- name: Find the package manager
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", pkg_mgr]

- name: Update every package with apt
  ansible.builtin.apt:
    update_cache: true
    upgrade: safe
  when: ansible_facts.pkg_mgr == 'apt'

- name: Update every package with dnf  # noqa: package-latest
  ansible.builtin.dnf:
    name: "*"
    state: latest
  when: ansible_facts.pkg_mgr != 'apt'
