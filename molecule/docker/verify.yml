---
- name: Verify
  hosts: gpu1
  gather_facts: false
  become: true
  vars:
    before: "{{ (job_before.stdout | from_json)[0].State }}"
    after: "{{ (job.stdout | from_json)[0].State }}"
    config: "{{ daemon_json.stdout | from_json }}"
  tasks:
    - name: Read the job as it was
      ansible.builtin.command: cat /root/job.json
      register: job_before
      changed_when: false

    - name: Read the job as it is
      ansible.builtin.command: docker inspect job
      register: job
      changed_when: false

    - name: Compare Docker's process with the one from before
      ansible.builtin.command: cmp /root/docker.pid /run/docker.pid
      changed_when: false

    - name: Read Docker's config
      ansible.builtin.command: cat /etc/docker/daemon.json
      register: daemon_json
      changed_when: false

    - name: List the cards in a new container
      ansible.builtin.command: docker run --rm --env NVIDIA_VISIBLE_DEVICES=all {{ gpu_image_registry }}/library/debian:12.11-slim nvidia-smi -L
      register: cards
      changed_when: false

    - name: Ask apt and systemd
      ansible.builtin.shell: |
        set -e
        apt-get -qq update
        apt-mark showhold
        test "$(dpkg-query --show --showformat='${db:Status-Status}' nvidia-docker2)" != installed
        test -L /dev/char/195:255
        systemctl --quiet is-active nvidia-persistenced
      register: held
      changed_when: false

    - name: Require the same job, the user's settings, and the cards
      ansible.builtin.assert:
        that:
          - after.Running and after.Pid == before.Pid
          - config.keys() | sort == ['data-root', 'default-runtime', 'log-opts', 'runtimes']
          - config['data-root'] == '/var/lib/containerd/docker' and config['log-opts']['max-size'] == '10m'
          - config['default-runtime'] == 'nvidia' and config.runtimes.nvidia.path == '/usr/bin/nvidia-container-runtime'
          - cards.stdout.count('GPU-') == 2
          - held.stdout_lines | length == 4
        quiet: true

    - name: Require what the runs printed
      ansible.builtin.assert:
        that: item in lab_log
        fail_msg: "No run printed: {{ item }}"
        quiet: true
      loop:
        - nvidia-docker.list and comment out an entry
        - remove nvidia-docker2 but keep daemon.json
        - and reload docker
        - a container under docker saw 2 card(s); 2 idle card(s) computed the right answer in a container
        - a container under containerd saw 1 card(s)
        - no NVIDIA card, so left alone
