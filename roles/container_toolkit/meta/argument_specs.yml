---
argument_specs:
  main:
    short_description: Install NVIDIA's container toolkit
    description: Installs the toolkit's four packages from its signed repository, and holds them.
    options:
      gpu_toolkit_version:
        description: >-
          The container toolkit to run, such as C(1.20.0). Unset, a working one is kept, and a bare host gets a pinned
          one.
        type: str
      gpu_toolkit_mirror:
        description: The toolkit's repository, which holds C(gpgkey) and C(stable/).
        type: str
        default: https://nvidia.github.io/libnvidia-container
      gpu_allow_drain:
        description: Consent to a change that disturbs running pods or GPU containers. A node is drained first.
        type: bool
        default: false
      gpu_toolkit_isolation:
        description: >-
          Whether an unprivileged container that asked for no GPU gets none, whatever its C(NVIDIA_VISIBLE_DEVICES)
          says. Unset, it is on for a node of a class, and a host with no Kubernetes stays as it is.
        type: bool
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
