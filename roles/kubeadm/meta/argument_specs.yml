---
argument_specs:
  main:
    short_description: Create a cluster or join one
    description: >-
      Prepares the host, creates the cluster if there is none, and joins the host to it. Before that, it gives containerd
      the cluster's pause image and cgroup driver.
    options:
      gpu_kubeadm_version:
        description: >-
          The Kubernetes version of a new cluster, such as C(1.34.3). Unset, it is the installed kubeadm's, or the
          newest pinned one that the hosts can run. A joining node always takes the cluster's.
          C(upgrade_cluster.yml) moves a cluster to it.
        type: str
      gpu_kubeadm_mirror:
        description: The Kubernetes package repository, which holds C(core:/stable:/v1.N/).
        type: str
        default: https://pkgs.k8s.io
      gpu_kubeadm_key_url:
        description: >-
          The key that signs those packages. Unset, it comes from the newest release's repository on the mirror, or
          else from the cluster's own release's.
        type: str
      gpu_kubeadm_node_address:
        description: >-
          A new node's address, or a range in which it has one. Unset, it is the address from which the host reaches
          the API server.
        type: str
      gpu_kubeadm_control_plane_endpoint:
        description: >-
          A new cluster's address, as C(HOST:PORT), which must lead to whichever control planes are up. Further control
          planes can join only a cluster that has one.
        type: str
      gpu_kubeadm_pod_network:
        description: The pod network of a new cluster, C(flannel) or C(none). An adopted cluster keeps its own.
        type: str
        default: flannel
      gpu_kubeadm_pod_subnet:
        description: The pods' address range in a new cluster.
        type: str
        default: 10.244.0.0/16
      gpu_kubeadm_service_subnet:
        description: The Services' address range in a new cluster.
        type: str
        default: 10.96.0.0/12
      gpu_kubeadm_flannel_image:
        description: Flannel's image.
        type: str
      gpu_kubeadm_flannel_cni_image:
        description: The image of Flannel's CNI plugin.
        type: str
      gpu_kubeadm_cluster_config:
        description: Merged into a new cluster's ClusterConfiguration.
        type: dict
        default: {}
      gpu_kubeadm_kubelet_config:
        description: Merged into a new cluster's KubeletConfiguration.
        type: dict
        default: {}
      gpu_kubeadm_proxy_config:
        description: Merged into a new cluster's KubeProxyConfiguration.
        type: dict
        default: {}
      gpu_kubeadm_ignore_preflight_errors:
        description: Names of kubeadm's own checks to pass over.
        type: list
        elements: str
        default: []
      gpu_kubeadm_timeout:
        description: Seconds that pulling the images, C(init), C(join) or a control plane's restart may each take.
        type: int
        default: 600
      gpu_class:
        description: >-
          How the node hands out its GPUs, such as C(exclusive) or C(mps). A host without a class is a plain worker.
        type: str
      gpu_kubeconfig:
        description: >-
          Path of a kubeconfig on the controller. Unset, C(K8S_AUTH_*) is used, or else a control plane's admin.conf,
          held in memory.
        type: str
      gpu_kubeconfig_context:
        description: >-
          The context to use. Needed when O(gpu_kubeconfig) has several, since its current context is never trusted.
        type: str
      gpu_image_registry:
        description: A registry, with an optional port and path, that replaces the registry of every default image.
        type: str
      gpu_runtime:
        description: >-
          C(containerd), C(docker), C(cri-o), or C(none) to configure no runtime. Unset, it is detected, and a bare
          host gets containerd.
        type: str
      gpu_node_taints:
        description: >-
          Your own taints for a GPU node, each as C(key=value:Effect) or C(key:Effect). One that you take out of here
          is taken off the node.
        type: list
        elements: str
        default: []
      gpu_allow_drain:
        description: Consent to a change that disturbs running pods or GPU containers. A node is drained first.
        type: bool
        default: false
      gpu_kubeadm_selinux:
        description: >-
          What to do on a new node where SELinux is enforcing, C(permissive) or C(keep). Unset, such a node is refused.
        type: str
      gpu_kubeadm_firewalld:
        description: Whether to open a new node's ports where firewalld runs.
        type: bool
        default: true
      gpu_http_proxy:
        description: The proxy for the hosts' downloads, packages and image pulls, as C(http://HOST:PORT).
        type: str
      gpu_no_proxy:
        description: The hosts, domains and ranges that are reached without the proxy.
        type: list
        elements: str
        default: []
      gpu_manage_repositories:
        description: >-
          Whether to add package repositories and mend old ones. If not, the hosts' own must offer every package.
        type: bool
        default: true
      gpu_vault_mirror:
        description: CentOS's vault, used where CentOS 7 still lists its old mirrors.
        type: str
        default: https://vault.centos.org
      gpu_rocky_vault_mirror:
        description: Rocky's vault, which has the kernel's packages of earlier minor releases.
        type: str
        default: https://dl.rockylinux.org/vault/rocky
      gpu_alma_vault_mirror:
        description: AlmaLinux's vault, which has the kernel's packages of earlier minor releases.
        type: str
        default: https://vault.almalinux.org
  # Under main, Ansible would check these before we read them, and refuse another letter case or an empty survey answer.
  choices:
    short_description: The values that its variables take, in any letter case
    options:
      gpu_kubeadm_selinux:
        description: See the entry point C(main).
        choices: [permissive, keep]
      gpu_kubeadm_pod_network:
        description: See the entry point C(main).
        choices: [flannel, none]
