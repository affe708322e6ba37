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
gpu_rocky_vault_mirror: http://10.213.77.1:8780/rocky-vault
gpu_image_registry: 10.213.77.1:8743
gpu_helm_program: /run/gpufleet-lab/helm
gpu_volcano_chart: http://10.213.77.1:8780/charts
gpu_hami_chart: http://10.213.77.1:8780/charts
gpu_dra_chart: http://10.213.77.1:8780/charts
gpu_device_plugin_chart: http://10.213.77.1:8780/charts
gpu_gpushare_inspect_url: http://10.213.77.1:8780/tools/kubectl-inspect-gpushare
gpu_manager_plugin_image: 10.213.77.1:8743/tkestack/gpu-manager:lab
gpu_manager_admission_image: 10.213.77.1:8743/tkestack/gpu-admission:lab

# The newest release that the lab can get.
gpu_kubeadm_version: 1.34.3

# The installers are stand-ins, which the checksums of NVIDIA's files would turn away.
gpu_driver_checksums:
  "580.178.04": c6efb7bb52328881c6e32d43383ef4301f3a89ca8bc9e4b53f28766f3481bdcc
  "570.211.01": 31a4f53701e298520ed4341664f8d70b50ab5515ff43d623f514d35c76742f80
  "470.256.02": aad2aa7ba8f47f52e2286f407c332cee8ad41f8d0bebf3540854cbc7df342134
gpu_cuda_checksums:
  "12.4.1": f3e9acab0fd603ce5e07877f5469b36185d24db7ace9c82e69c0053c36f24b91
  "12.8.1": 295f05ac605af5a794fd6ccc8a8a3c77a7db2f5ca0542c279306e0f186f529c7
  "13.0.2": 74c1d372e68511910fe8753736f82f0da09ae6f0dc130a0af450cb51ce79da14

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
