---
# `python -m lab up` writes this ssh_config, with an entry for every host of lab/hosts.yml.
ansible_ssh_common_args: -F /run/gpufleet-lab/ssh_config
ansible_user: lab
ansible_python_interpreter: /usr/bin/python3

# The hosts reach nothing but each other and the lab's mirror.
gpu_driver_mirror: http://10.213.77.1:8780/driver
gpu_toolkit_mirror: http://10.213.77.1:8780/toolkit
gpu_kubeadm_mirror: http://10.213.77.1:8780/kubernetes
gpu_cuda_mirror: http://10.213.77.1:8780/cuda
gpu_epel_mirror: http://10.213.77.1:8780/epel
gpu_docker_mirror: http://10.213.77.1:8780/docker
gpu_image_registry: 10.213.77.1:8743
gpu_helm_program: /run/gpufleet-lab/helm
gpu_volcano_chart: http://10.213.77.1:8780/charts
gpu_hami_chart: http://10.213.77.1:8780/charts
gpu_device_plugin_chart: http://10.213.77.1:8780/charts
gpu_gpushare_inspect_url: http://10.213.77.1:8780/tools/kubectl-inspect-gpushare
gpu_manager_plugin_image: 10.213.77.1:8743/tkestack/gpu-manager:lab
gpu_manager_admission_image: 10.213.77.1:8743/tkestack/gpu-admission:lab

# The hosts lack CAP_SYS_RESOURCE, so nothing on them can lower its OOM score.
gpu_containerd_cri_options:
  restrict_oom_score_adj: true

gpu_kubeadm_cluster_config:
  etcd:
    local:
      # Debian's etcd. With a 3.6 tag, kubeadm passes flags that it rejects.
      imageTag: 3.5.16-0
      extraArgs:
        - {name: unsafe-no-fsync, value: "true"}

gpu_kubeadm_kubelet_config:
  oomScoreAdj: 0
  # The disk is the controller's, and may well be nearly full.
  imageGCHighThresholdPercent: 100
  evictionHard:
    nodefs.available: 0%
    nodefs.inodesFree: 0%
    imagefs.available: 0%

gpu_kubeadm_proxy_config:
  oomScoreAdj: 0
  # Zero leaves the shared kernel's connection tracking as it is.
  conntrack:
    maxPerCore: 0
    tcpEstablishedTimeout: 0s
    tcpCloseWaitTimeout: 0s

# It looks for the configuration of the controller's kernel.
gpu_kubeadm_ignore_preflight_errors: [SystemVerification]
