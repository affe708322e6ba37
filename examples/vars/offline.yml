---
# Hosts with no internet. Copy into group_vars/all.yml, and keep what applies. docs/how-to/offline.md explains each part.
gpu_driver_mirror: https://mirror.example.com/nvidia/tesla
gpu_toolkit_mirror: https://mirror.example.com/libnvidia-container
gpu_kubeadm_mirror: https://mirror.example.com/kubernetes
gpu_docker_mirror: https://mirror.example.com/docker-ce
gpu_image_registry: registry.example.com:5000

# For CUDA toolkits, Fabric Manager, or the driver as NVIDIA's packages:
gpu_cuda_mirror: https://mirror.example.com/nvidia/cuda

# For Enterprise Linux:
gpu_epel_mirror: https://mirror.example.com/epel
gpu_rocky_vault_mirror: https://mirror.example.com/rocky-vault

# Or installers from the controller:
# gpu_driver_file: files/NVIDIA-Linux-x86_64-580.178.04.run
# gpu_cuda_toolkits: ["12.8.1"]
# gpu_cuda_installers: {"12.8": files/cuda_12.8.1_570.124.06_linux.run}

# Or a proxy:
# gpu_http_proxy: http://proxy.example.com:3128
# gpu_no_proxy: [.example.com, 192.0.2.0/24]
