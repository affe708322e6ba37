---
# A lone cloud host with one card. Its kernel lacks what nvidia-drm needs, so the installer must not test-load it.
os_release: |
  PRETTY_NAME="Ubuntu 24.04.3 LTS"
  ID=ubuntu
  ID_LIKE=debian
  VERSION_ID="24.04"
  UBUNTU_CODENAME=noble
kernel: 6.14.0-1015-aws
files:
  /boot/config-6.14.0-1015-aws: CONFIG_CC_VERSION_TEXT="x86_64-linux-gnu-gcc-13 (Ubuntu 13.3.0-6ubuntu2~24.04) 13.3.0"
  /lib/modules/6.14.0-1015-aws/build/Makefile: ""
missing_modules: [drm_kms_helper, ib_umad, mlx5_ib]
packages: {kmod: "31"}
programs: [update-initramfs]
pci:
  - {device: "2330"}

plan:
  steps:
    - disable nouveau and nova and rebuild the initramfs
    - install dkms, gcc, make, libc6-dev, gcc-13
    - install driver 580.178.04 (open modules) with DKMS, the first pinned one that fits 1 x H100 (Hopper),
      kernel 6.14.0-1015-aws
    - run the persistence daemon, now and at boot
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
    - gcc-13
    - kubeadm=1.36.8-*
    - kubectl=1.36.8-*
    - kubelet=1.36.8-*
    - libc6-dev
    - libnvidia-container-tools=1.20.2-1
    - libnvidia-container1=1.20.2-1
    - make
    - nvidia-container-toolkit-base=1.20.2-1
    - nvidia-container-toolkit=1.20.2-1
  repositories:
    - https://download.docker.com/linux/ubuntu
    - https://nvidia.github.io/libnvidia-container/stable/deb/$(ARCH)
    - https://pkgs.k8s.io/core:/stable:/v1.36/deb/
