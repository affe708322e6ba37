---
argument_specs:
  main:
    short_description: Install CUDA toolkits side by side
    description: Installs the CUDA toolkits that you name, without their bundled drivers. Containers need none of them.
    options:
      gpu_cuda_toolkits:
        description: >-
          The releases to install under C(/usr/local), such as C(12.4.1), or C(12.4) for its newest patch. One that is
          there is kept, whatever its patch.
        type: list
        elements: str
        default: []
      gpu_cuda_default:
        description: >-
          The release that C(/usr/local/cuda) and C(PATH) lead to. Unset, it stays as it is, or else is the newest.
        type: str
      gpu_cuda_installers:
        description: For a release, its installer's URL or its path on the controller, instead of the mirror.
        type: dict
        default: {}
      gpu_cuda_checksums:
        description: For a release, its installer's SHA-256.
        type: dict
        default: {}
      gpu_cuda_mirror:
        description: >-
          NVIDIA's download tree, which holds CUDA's installers, and under C(repos/) the driver's and Fabric Manager's
          packages.
        type: str
        default: https://developer.download.nvidia.com/compute/cuda
      gpu_share_downloads:
        description: >-
          Whether an installer that several hosts need is downloaded by one, and reaches the others through the
          controller. Turn it off where the controller's link to the hosts is slow.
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
