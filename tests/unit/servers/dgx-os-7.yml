---
# A DGX H100 as it comes: its driver, Fabric Manager, toolkit and Docker's containerd are kept.
os_release: |
  PRETTY_NAME="Ubuntu 24.04.3 LTS"
  ID=ubuntu
  ID_LIKE=debian
  VERSION_ID="24.04"
  UBUNTU_CODENAME=noble
kernel: 6.8.0-1040-nvidia
files:
  /sys/module/nvidia_fs/refcnt: "0"
  /sys/module/nvidia/holders/nvidia_fs: ""
packages:
  nvidia-driver-580-open: 580.95.05-0ubuntu1
  libnvidia-compute-580: 580.95.05-0ubuntu1
  nvidia-fabricmanager: 580.95.05-1
  linux-modules-nvidia-fs-6.8.0-1040-nvidia: 6.8.0-1040.43
  containerd.io: 2.2.4-1
units: [nvidia-persistenced, nvidia-fabricmanager, nvidia-dcgm]
programs: [update-initramfs, nvidia-ctk, nvidia-persistenced]
pci:
  - {device: "2330", count: 8, driver: nvidia}
  - {device: "22a3", count: 4, kind: "0x068000"}
driver: {version: 580.95.05, names: [H100, H100, H100, H100, H100, H100, H100, H100], memory: 81559, mig: Disabled}
toolkit: {version: 1.19.1, config: ""}
containerd: {version: 2.2.4, config: 'disabled_plugins = ["cri"]', default: runc, systemd: false}

plan:
  steps:
    - have kubelet wait for Fabric Manager at boot
    - link the cards in /dev/char, now and at boot
    - hide the cards from containers that ask for none
    - merge into /etc/containerd/config.toml, to make nvidia the default runtime, and restart containerd
    - install kubeadm, kubelet and kubectl 1.36.8
    - load overlay and br_netfilter and turn on forwarding, now and at boot
    - start kubelet at boot
    - create a Kubernetes 1.36.8 cluster
    - deploy Flannel as the pod network, on 10.244.0.0/16
    - 'deploy what the exclusive class runs: nvcr.io/nvidia/k8s-device-plugin:v0.20.0'
    - 'label and taint the node: gpufleet/class=exclusive, classify=nvidia-gpu-plugin'
    - wait for nvidia.com/gpu, compute on a card from a pod, and only then admit workloads
  packages:
    - kubeadm=1.36.8-*
    - kubectl=1.36.8-*
    - kubelet=1.36.8-*
  repositories:
    - https://pkgs.k8s.io/core:/stable:/v1.36/deb/
