---
argument_specs:
  main:
    short_description: Label and taint a GPU node
    description: Sets the labels of the node's class, with your own labels and taints.
    options:
      gpu_node_labels:
        description: Your own labels for a GPU node, with any number in quotes. One that you take out of here is taken off the node.
        type: dict
        default: {}
      gpu_present_labels:
        description: >-
          Whether an NVIDIA node gets C(nvidia.com/gpu.present) and C(feature.node.kubernetes.io/pci-10de.present). They
          draw NVIDIA's stock DaemonSets and the GPU Operator onto it, where those are installed.
        type: bool
        default: false
      gpu_node_taints:
        description: >-
          Your own taints for a GPU node, each as C(key=value:Effect) or C(key:Effect). One that you take out of here
          is taken off the node.
        type: list
        elements: str
        default: []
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
