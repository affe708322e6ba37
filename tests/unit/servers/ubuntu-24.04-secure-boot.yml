---
# Secure Boot and no key of the user's: Ubuntu's signed modules are taken, and nothing is compiled.
os_release: |
  PRETTY_NAME="Ubuntu 24.04.3 LTS"
  ID=ubuntu
  ID_LIKE=debian
  VERSION_ID="24.04"
  UBUNTU_CODENAME=noble
kernel: 6.8.0-88-generic
files:
  /sys/module/module/parameters/sig_enforce: "Y"
programs: [update-initramfs]
pci:
  - {device: "26b9", count: 2}
variables: {gpu_driver_method: distribution}

plan:
  steps:
    - disable nouveau and nova and rebuild the initramfs
    - install driver 580 (open modules) from Ubuntu's signed packages, the first pinned one that fits
      2 x L40S (Ada), kernel 6.8.0-88-generic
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
  packages:
    - containerd.io=2.*
    - kubeadm=1.36.8-*
    - kubectl=1.36.8-*
    - kubelet=1.36.8-*
    - libnvidia-container-tools=1.20.2-1
    - libnvidia-container1=1.20.2-1
    - linux-modules-nvidia-580-server-open-6.8.0-88-generic
    - linux-modules-nvidia-580-server-open-generic
    - nvidia-container-toolkit-base=1.20.2-1
    - nvidia-container-toolkit=1.20.2-1
    - nvidia-headless-no-dkms-580-server-open=580.*
    - nvidia-utils-580-server=580.*
  repositories:
    - https://download.docker.com/linux/ubuntu
    - https://nvidia.github.io/libnvidia-container/stable/deb/$(ARCH)
    - https://pkgs.k8s.io/core:/stable:/v1.36/deb/
