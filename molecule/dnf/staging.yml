---
# The lab has no driver as rpms, so the toolkit's stand in for them. older_toolkit.yml then installs these.
- name: Fetch packages as before a drain
  hosts: el1
  gather_facts: false
  become: true
  vars:
    repository: /etc/yum.repos.d/gpufleet-nvidia-container-toolkit.repo
    text: "{{ listed.content | b64decode }}"
  tasks:
    - name: Read the toolkit's repository
      ansible.builtin.slurp:
        src: "{{ repository }}"
      register: listed

    - name: Fetch an older toolkit
      gpufleet.k8s.internal_packages:
        stage: true
        work:
          manager: dnf
          install: [nvidia-container-toolkit=1.19.1-*]
          disable: {}
          repositories:
            - file: "{{ repository }}"
              text: "{{ text }}"
              key_url: ""
              ids: "{{ text | regex_findall('(?m)^[[](.+)[]]$') }}"

    - name: Install something else, which empties the cache of what dnf was not told to keep
      ansible.builtin.command: dnf --assumeyes --enablerepo=gpufleet-* reinstall kubectl
      changed_when: true

    - name: Require that it is fetched, and not installed
      ansible.builtin.shell: >-
        ls /var/cache/dnf/*/packages/nvidia-container-toolkit-1.19.1-*.rpm && rpm --query nvidia-container-toolkit-1.20.2
      changed_when: false
