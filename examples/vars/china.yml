---
# Public mirrors in mainland China. Copy into group_vars/all.yml. None of these addresses was tried.
gpu_driver_mirror: https://cn.download.nvidia.com/tesla
gpu_cuda_mirror: https://developer.download.nvidia.cn/compute/cuda
gpu_toolkit_mirror: https://mirrors.ustc.edu.cn/libnvidia-container
gpu_kubeadm_mirror: https://mirrors.ustc.edu.cn/kubernetes
gpu_epel_mirror: https://mirrors.ustc.edu.cn/epel
gpu_docker_mirror: https://mirrors.ustc.edu.cn/docker-ce
gpu_vault_mirror: https://mirrors.ustc.edu.cn/centos-vault

gpu_kubeadm_cluster_config:
  imageRepository: registry.cn-hangzhou.aliyuncs.com/google_containers

# A third party runs these. Naming the plugin's image also moves a plugin that is already deployed to it.
gpu_device_plugin_image: nvcr.m.daocloud.io/nvidia/k8s-device-plugin:v0.20.0
gpu_kubeadm_flannel_image: ghcr.m.daocloud.io/flannel-io/flannel:v0.29.0
gpu_kubeadm_flannel_cni_image: ghcr.m.daocloud.io/flannel-io/flannel-cni-plugin:v1.10.0-flannel1
gpu_proof_image: docker.m.daocloud.io/library/python:3.12.11-slim-bookworm
