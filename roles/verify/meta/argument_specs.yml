---
argument_specs:
  main:
    short_description: Prove that a node serves its GPUs
    description: >-
      Waits for the expected resources, has a pod compute on a GPU and sees that one which asks for none gets none, and
      only then lets workloads on.
    options:
      gpu_feature_labels:
        description: Whether an NVIDIA node gets the labels of GPU Feature Discovery, such as C(nvidia.com/gpu.product).
        type: bool
        default: true
      gpu_proof_image:
        description: The image in which the proof runs CUDA. It needs glibc, C(sh), and C(python3) with ctypes.
        type: str
      gpu_proof_timeout:
        description: Seconds for a node to become ready and pass its proof, image pulls included.
        type: int
        default: 600
      gpu_burn_in_seconds:
        description: >-
          Seconds for which a new or repaired node works all its NVIDIA cards before it opens. With 0, it only passes
          the proof.
        type: int
        default: 0
      gpu_expected_cards:
        description: >-
          How many cards the host must have. Unset, a node must have as many as it was last proven with. Set it for one
          run to accept fewer.
        type: int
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
      gpu_runtime_default:
        description: >-
          Whether nvidia is the default runtime. If not, GPU pods name the RuntimeClass C(nvidia), and other containers
          pass C(--runtime=nvidia).
        type: bool
        default: true
