---
# An HGX board. NVIDIA's repository for Debian 13 has no branch 580, and so no Fabric Manager for the usual driver.
os_release: |
  PRETTY_NAME="Debian GNU/Linux 13 (trixie)"
  ID=debian
  VERSION_ID="13"
kernel: 6.12.57+deb13-amd64
packages: {kmod: "34"}
programs: [update-initramfs]
pci:
  - {device: "2335", count: 8}
  - {device: "22a3", count: 4, kind: "0x068000"}

plan:
  steps:
    - disable nouveau and nova and rebuild the initramfs
    - install dkms, gcc, make, libc6-dev, linux-headers-6.12.57+deb13-amd64
    - install driver 595.91.07 (open modules) with DKMS, the first pinned one that fits 8 x H200 (Hopper),
      kernel 6.12.57+deb13-amd64; 580.178.04 is not in NVIDIA's repository for Debian GNU/Linux 13 (trixie)
    - run the persistence daemon, now and at boot
    - install Fabric Manager 595.91.07, for NVLink
    - run Fabric Manager, now and at boot, and check that CUDA starts
    - have kubelet wait for Fabric Manager at boot
    - install container toolkit 1.20.2
    - link the cards in /dev/char, now and at boot
    - hide the cards from containers that ask for none
    - install containerd 2 from Docker's repository
    - merge into /etc/containerd/config.toml, to make nvidia the default runtime
    - install kubeadm, kubelet and kubectl 1.36.8
    - load overlay and br_netfilter and turn on forwarding, now and at boot
    - start kubelet at boot
    - create a Kubernetes 1.36.8 cluster
    - deploy Flannel as the pod network, on 10.244.0.0/16
    - 'deploy what the exclusive class runs: nvcr.io/nvidia/k8s-device-plugin:v0.20.0'
    - 'label and taint the node: gpufleet/class=exclusive, classify=nvidia-gpu-plugin'
    - wait for nvidia.com/gpu, compute on a card from a pod, and only then admit workloads
  installer_flags:
    - --silent
    - --dkms
    - --no-x-check
    - --skip-module-load
    - --no-rebuild-initramfs
    - --kernel-module-type=open
  packages:
    - containerd.io=2.*
    - dkms
    - gcc
    - kubeadm=1.36.8-*
    - kubectl=1.36.8-*
    - kubelet=1.36.8-*
    - libc6-dev
    - libnvidia-container-tools=1.20.2-1
    - libnvidia-container1=1.20.2-1
    - linux-headers-6.12.57+deb13-amd64
    - linux-headers-amd64
    - make
    - nvidia-container-toolkit-base=1.20.2-1
    - nvidia-container-toolkit=1.20.2-1
    - nvidia-fabricmanager=595.91.07-*
  repositories:
    - https://developer.download.nvidia.com/compute/cuda/repos/debian13/x86_64/
    - https://download.docker.com/linux/debian
    - https://nvidia.github.io/libnvidia-container/stable/deb/$(ARCH)
    - https://pkgs.k8s.io/core:/stable:/v1.36/deb/
