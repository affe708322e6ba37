---
- name: Give the Docker host a past
  hosts: gpu1
  gather_facts: false
  become: true
  tasks:
    - name: List NVIDIA's repository
      ansible.builtin.copy:
        dest: /etc/apt/sources.list.d/nvidia.list
        content: "deb [signed-by=/usr/share/keyrings/lab.asc] {{ gpu_toolkit_mirror }}/stable/deb/$(ARCH) /\n"
        mode: "0644"

    - name: Install nvidia-docker2 with an old toolkit, and run a job
      ansible.builtin.shell: |
        set -e
        apt-get update
        apt-get install --yes --no-install-recommends nvidia-docker2 nvidia-container-toolkit=1.19.1-1 \
            nvidia-container-toolkit-base=1.19.1-1 libnvidia-container-tools=1.19.1-1 libnvidia-container1=1.19.1-1
        echo '{"data-root": "/var/lib/containerd/docker", "log-opts": {"max-size": "10m"} }' > /etc/docker/daemon.json
        systemctl restart docker
        docker run --detach --name job --cidfile /root/job {{ gpu_image_registry }}/library/debian:12.11-slim sleep 3600
        docker inspect job > /root/job.json
        cp /run/docker.pid /root/docker.pid
      args:
        creates: /root/job

    - name: Add a second entry with no key, and an error page that was saved as a list
      ansible.builtin.copy:
        dest: /etc/apt/sources.list.d/{{ item.name }}
        content: "{{ item.text }}\n"
        mode: "0644"
      loop:
        - {name: unsigned.list, text: "deb {{ gpu_toolkit_mirror }}/stable/deb/amd64 /"}
        - {name: nvidia-docker.list, text: "<!doctype html><title>Not found</title>"}

    - name: Require that apt is now broken
      ansible.builtin.command: apt-cache policy
      register: policy
      changed_when: false
      failed_when: policy.rc == 0
