---
# Enterprise Linux 10 has br_netfilter in a package that minimal images lack.
os_release: |
  PRETTY_NAME="Rocky Linux 10.1"
  ID="rocky"
  ID_LIKE="rhel centos fedora"
  VERSION_ID="10.1"
  PLATFORM_ID="platform:el10"
kernel: 6.12.0-124.8.1.el10_1.x86_64
missing_modules: [br_netfilter]
packages: {kmod: "31"}
programs: [dracut]
pci:
  - {device: "27b8"}

plan:
  steps:
    - disable nouveau and nova and rebuild the initramfs
    - install dkms, gcc, make, glibc-devel, elfutils-libelf-devel, kernel-devel 6.12.0-124.8.1.el10_1,
      kernel-devel-matched 6.12.0-124.8.1.el10_1
    - install driver 580.178.04 (open modules) with DKMS, the first pinned one that fits 1 x L4 (Ada),
      kernel 6.12.0-124.8.1.el10_1.x86_64
    - run the persistence daemon, now and at boot
    - install container toolkit 1.20.2
    - link the cards in /dev/char, now and at boot
    - hide the cards from containers that ask for none
    - install containerd 2 from Docker's repository
    - merge into /etc/containerd/config.toml, to make nvidia the default runtime
    - install kubeadm, kubelet and kubectl 1.36.8
    - install kernel-modules-extra 6.12.0-124.8.1.el10_1, for the pod network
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
    - elfutils-libelf-devel
    - gcc
    - glibc-devel
    - kernel-devel-matched=6.12.0-124.8.1.el10_1
    - kernel-devel=6.12.0-124.8.1.el10_1
    - kernel-modules-extra=6.12.0-124.8.1.el10_1
    - kubeadm=1.36.8-*
    - kubectl=1.36.8-*
    - kubelet=1.36.8-*
    - libnvidia-container-tools=1.20.2-1
    - libnvidia-container1=1.20.2-1
    - make
    - nvidia-container-toolkit-base=1.20.2-1
    - nvidia-container-toolkit=1.20.2-1
  repositories:
    - https://dl.fedoraproject.org/pub/epel/10/Everything/$basearch/
    - https://dl.rockylinux.org/vault/rocky/10.1/AppStream/$basearch/os/
    - https://dl.rockylinux.org/vault/rocky/10.1/BaseOS/$basearch/os/
    - https://download.docker.com/linux/centos/10/$basearch/stable
    - https://nvidia.github.io/libnvidia-container/stable/rpm/$basearch
    - https://pkgs.k8s.io/core:/stable:/v1.36/rpm/
