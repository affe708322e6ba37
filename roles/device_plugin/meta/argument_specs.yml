---
argument_specs:
  main:
    short_description: Deploy the device plugin of the node's class
    description: >-
      Deploys the class's plugin, with its extender or Volcano, and replaces its pods on the nodes of this run when they
      are out of date. It reads the variables of the node's class too.
    options:
      gpu_helm_program:
        description: Helm on the controller, for Volcano, HAMi and NVIDIA's charts.
        type: str
        default: helm
      gpu_cluster_timeout:
        description: Seconds for a chart, Volcano or an extender to come up, image pulls included.
        type: int
        default: 600
      gpu_image_registry:
        description: A registry, with an optional port and path, that replaces the registry of every default image.
        type: str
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
      gpu_toolkit_isolation:
        description: >-
          Whether an unprivileged container that asked for no GPU gets none, whatever its C(NVIDIA_VISIBLE_DEVICES)
          says. Unset, it is on for a node of a class, and a host with no Kubernetes stays as it is.
        type: bool
      gpu_runtime_default:
        description: >-
          Whether nvidia is the default runtime. If not, GPU pods name the RuntimeClass C(nvidia), and other containers
          pass C(--runtime=nvidia).
        type: bool
        default: true
  # From here on, `make docs` copies the specs in plugins/plugin_utils, so that ansible-doc shows them.
  amd:
    short_description: Further variables of the entry point main
    description: For the class C(amd).
    options:
      gpu_amd_plugin_image:
        description: ROCm's device plugin. The default never replaces the image of one that is deployed.
        type: str
  dra:
    short_description: Further variables of the entry point main
    description: For the class C(dra). They are the same for the whole class.
    options:
      gpu_dra_chart:
        description: The chart of NVIDIA's DRA driver, as C(oci://), a file or a C(.tgz) URL, or a Helm repository
          that has it.
        type: str
        default: oci://registry.k8s.io/dra-driver-nvidia/charts/dra-driver-nvidia-gpu
      gpu_dra_version:
        description: The chart's version. The default never replaces one that is installed.
        type: str
      gpu_dra_image:
        description: The DRA driver. Unless you name one, its tag follows the chart's version.
        type: str
      gpu_dra_values:
        description: Your own values for the chart. Its names, the plugin's place and its paths are the class's.
        type: dict
        default: {}
  gpu_manager:
    short_description: Further variables of the entry point main
    description: For the class C(gpu_manager).
    options:
      gpu_manager_plugin_image:
        description: GPU-Manager. The default does not suit containerd under the systemd cgroup driver.
        type: str
      gpu_manager_admission_image:
        description: Its scheduler extender, gpu-admission, as its maintainer published it.
        type: str
  gpushare:
    short_description: Further variables of the entry point main
    description: For the class C(gpushare).
    options:
      gpu_gpushare_unit:
        description: The unit in which pods ask for memory, C(GiB) or C(MiB). It is the same for the whole class.
        type: str
        choices:
          - GiB
          - MiB
        default: GiB
      gpu_gpushare_plugin_image:
        description: The device plugin. The default never replaces the image of one that is already deployed.
        type: str
      gpu_gpushare_extender_image:
        description: The scheduler extender, likewise.
        type: str
      gpu_gpushare_inspect:
        description: Whether to install C(kubectl-inspect-gpushare) on a control plane. Set it for those hosts.
        type: bool
        default: false
      gpu_gpushare_inspect_url:
        description: Where that program lies. Upstream's is for x86-64.
        type: str
      gpu_gpushare_inspect_checksum:
        description: Its SHA-256.
        type: str
  hami:
    short_description: Further variables of the entry point main
    description: For the class C(hami). They are the same for the whole class.
    options:
      gpu_hami_chart:
        description: The Helm repository that has the chart, or the chart itself as a file, a C(.tgz) URL or C(oci://).
        type: str
        default: https://project-hami.github.io/HAMi
      gpu_hami_version:
        description: The chart's version. The default never replaces one that is installed.
        type: str
      gpu_hami_shares:
        description: The most containers on one card. The default never replaces a number that is deployed.
        type: int
        default: 10
      gpu_hami_values:
        description: Your own values for the chart. The resources' names and the plugin's place are the class's.
        type: dict
        default: {}
  intel:
    short_description: Further variables of the entry point main
    description: For the class C(intel).
    options:
      gpu_intel_plugin_image:
        description: Intel's GPU plugin. The default never replaces the image of one that is deployed.
        type: str
  metrics:
    short_description: Further variables of the entry point main
    description: For GPU metrics, on the nodes of any NVIDIA class.
    options:
      gpu_metrics:
        description: Whether the node runs dcgm-exporter. Unset, it stays as it is, and a new node does not.
        type: bool
      gpu_metrics_image:
        description: The exporter. The default never replaces the image of one that is deployed.
        type: str
  mig:
    short_description: Further variables of the entry point main
    description: For the class C(mig). With neither of these set, a host keeps the layout that it was last given.
    options:
      gpu_mig_layout:
        description: The instances of each card, such as C([3g.20gb, 4x1g.5gb]).
        type: list
        elements: str
        default: []
      gpu_mig_card_layouts:
        description: 'The layouts of the cards that differ, by their numbers from 0 in PCI order, such as C({1: [7g.40gb]}).'
        type: dict
        default: {}
  nvidia_plugin:
    short_description: Further variables of the entry point main
    description: For the classes that use NVIDIA's device plugin, which are C(exclusive), C(mig), C(mps) and C(time_slicing).
    options:
      gpu_device_plugin_image:
        description: NVIDIA's device plugin. The default never replaces the image of a plugin that is already deployed.
        type: str
      gpu_replicas:
        description: How many pods share each card, under C(mps) and C(time_slicing). It may differ from node to node.
          The default never changes a node that has its own.
        type: int
        default: 4
      gpu_device_plugin_method:
        description: C(manifest) or C(helm). Unset, it stays as it is, and a new plugin comes from our manifests.
        type: str
        choices:
          - manifest
          - helm
      gpu_device_plugin_chart:
        description: The Helm repository that has the chart, or the chart itself as a file, a C(.tgz) URL or C(oci://).
        type: str
        default: https://nvidia.github.io/k8s-device-plugin
      gpu_device_plugin_chart_version:
        description: The chart's version. The default never replaces one that is installed.
        type: str
      gpu_device_plugin_values:
        description: Your own values for the chart. Those that place its pods, and C(config), are the class's.
        type: dict
        default: {}
  rdma:
    short_description: Further variables of the entry point main
    description: For GPUDirect RDMA, on the nodes of any NVIDIA class. The roles nvidia_driver and container_runtime
      read the first too.
    options:
      gpu_rdma:
        description: Whether the node is made ready for GPUDirect RDMA. Unset, it stays as it is, and a new node is
          not.
        type: bool
      gpu_rdma_image:
        description: The RDMA shared device plugin. The default never replaces the image of one that is deployed.
        type: str
  volcano:
    short_description: Further variables of the entry point main
    description: For the class C(volcano). The last three are for C(volcano_vgpu) too.
    options:
      gpu_volcano_plugin_image:
        description: Volcano's device plugin. The default knows no memory factor, so one other than 1 needs your own
          build.
        type: str
      gpu_volcano_memory_factor:
        description: The MiB in each unit of C(volcano.sh/gpu-memory). It is the same for the whole class.
        type: int
        default: 1
      gpu_volcano_version:
        description: The release to install where there is no Volcano. One that is there is never upgraded, and this
          only says which it is if its image's tag does not.
        type: str
      gpu_volcano_chart:
        description: The Helm repository that has the chart, or the chart itself as a file, a C(.tgz) URL or C(oci://).
        type: str
        default: https://volcano-sh.github.io/helm-charts
      gpu_volcano_values:
        description: Your own values for the chart, when it is first installed.
        type: dict
        default: {}
  volcano_vgpu:
    short_description: Further variables of the entry point main
    description: For the class C(volcano_vgpu). No default replaces a value that is deployed.
    options:
      gpu_volcano_vgpu_plugin_image:
        description: Volcano's vGPU plugin.
        type: str
      gpu_volcano_vgpu_memory_factor:
        description: The MiB in each unit of C(volcano.sh/vgpu-memory). It is the same for the whole class.
        type: int
        default: 1
      gpu_volcano_vgpu_shares:
        description: The most containers on one card. It is the same for the whole class.
        type: int
        default: 10
  health:
    short_description: Further variables of the entry point main
    description: For C(health.yml).
    options:
      gpu_health_action:
        description: C(report) changes nothing. C(quarantine) closes sick nodes to new pods. C(repair) also drains
          them, resets or reboots, and opens them once they are proven.
        type: str
        choices:
          - report
          - quarantine
          - repair
        default: report
      gpu_health_max_sick_percent:
        description: If more than this share of the cluster's GPU nodes looks sick, no further one is closed and the
          run fails. One node may always be closed.
        type: int
        default: 25
