---
argument_specs:
  main:
    short_description: Give containerd, Docker or CRI-O the nvidia runtime
    description: Installs containerd or Docker if need be, and merges the nvidia runtime into the config, with rollback.
    options:
      gpu_runtime:
        description: >-
          C(containerd), C(docker), C(cri-o), or C(none) to configure no runtime. Unset, it is detected, and a bare
          host gets containerd.
        type: str
      gpu_containerd_cri_options:
        description: Further settings, merged into the CRI plugin's table of C(config.toml).
        type: dict
        default: {}
      gpu_allow_drain:
        description: Consent to a change that disturbs running pods or GPU containers. A node is drained first.
        type: bool
        default: false
      gpu_runtime_default:
        description: >-
          Whether nvidia is the default runtime. If not, GPU pods name the RuntimeClass C(nvidia), and other containers
          pass C(--runtime=nvidia).
        type: bool
        default: true
      gpu_runtime_replace_default:
        description: Consent to nvidia taking the place of a default runtime other than runc or crun.
        type: bool
        default: false
      gpu_containerd_source:
        description: >-
          Where a Debian or Ubuntu host without containerd gets it: C(distribution) or C(docker). Unset, it is Docker's
          repository where the distribution's is too old for the cluster or has no CDI.
        type: str
      gpu_docker_mirror:
        description: Docker's repository, for containerd, and on Enterprise Linux for Docker too.
        type: str
        default: https://download.docker.com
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
  # Under main, Ansible would check these before we read them, and refuse another letter case or an empty survey answer.
  choices:
    short_description: The values that its variables take, in any letter case
    options:
      gpu_runtime:
        description: See the entry point C(main).
        choices: [containerd, docker, cri-o, none]
      gpu_containerd_source:
        description: See the entry point C(main).
        choices: [distribution, docker]
