---
argument_specs:
  main:
    short_description: Deploy the device plugin of the node's class
    description: >-
      Deploys the class's plugin, with its extender or Volcano, and replaces its pods on the nodes of this run when they
      are out of date. It reads the variables of the node's class too.
    options:
      gpu_helm_program:
        description: Helm on the controller, for Volcano, HAMi and NVIDIA's chart.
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
