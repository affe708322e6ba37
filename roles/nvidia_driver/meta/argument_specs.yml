---
argument_specs:
  main:
    short_description: Install NVIDIA's driver with DKMS
    description: >-
      Keeps a working driver, or installs one that fits the cards from NVIDIA's .run file or from packages, then checks
      DKMS and nvidia-smi.
    options:
      gpu_driver_version:
        description: >-
          The driver to run, such as C(580.178.04). Unset, a working driver is kept, and a bare host gets a pinned one
          that fits.
        type: str
      gpu_driver_mirror:
        description: Where installers lie, as C(VERSION/NVIDIA-Linux-ARCH-VERSION.run).
        type: str
        default: https://us.download.nvidia.com/tesla
      gpu_driver_url:
        description: The full URL of a C(.run) installer, instead of O(gpu_driver_mirror).
        type: str
      gpu_driver_file:
        description: Path of a C(.run) installer on the controller, instead of a download.
        type: str
      gpu_driver_checksum:
        description: The installer's SHA-256, with or without C(sha256:) before it.
        type: str
      gpu_driver_checksums:
        description: The SHA-256 of the mirror's installers, by version, in place of any that is built in.
        type: dict
        default: {}
      gpu_ignore_cards:
        description: >-
          PCI addresses, in quotes, of NVIDIA cards that are not to compute. The driver is chosen, and the cards are
          counted, without them.
        type: list
        elements: str
        default: []
      gpu_driver_extra_args:
        description: More flags for the installer.
        type: list
        elements: str
        default: []
      gpu_driver_share_build:
        description: >-
          Whether one host builds a C(.run) driver's module for all that are alike, before any node is drained. If not,
          the installer builds it on each host, in that host's turn.
        type: bool
        default: true
      gpu_share_downloads:
        description: >-
          Whether an installer that several hosts need is downloaded by one, and reaches the others through the
          controller. Turn it off where the controller's link to the hosts is slow.
        type: bool
        default: true
      gpu_cuda_version:
        description: >-
          The CUDA release that your workloads need, such as C(12.4). Cards and driver are checked against it. To
          install one, use C(gpu_cuda_toolkits).
        type: str
      gpu_allow_drain:
        description: Consent to a change that disturbs running pods or GPU containers. A node is drained first.
        type: bool
        default: false
      gpu_allow_reboot:
        description: Consent to a reboot, where the plan needs one.
        type: bool
        default: false
      gpu_driver_state:
        description: C(present), or C(absent) to have C(host.yml) or this role remove the driver that it installed.
        type: str
        default: present
      gpu_driver_method:
        description: >-
          Where a driver is installed from: C(runfile), C(nvidia) for NVIDIA's packages, or C(distribution). Unset, it
          is the method by which we installed the present one, or else C(runfile).
        type: str
      gpu_driver_packages:
        description: The packages to install by a package method, instead of those that we choose.
        type: list
        elements: str
        default: []
      gpu_driver_module_type:
        description: C(open) or C(proprietary). Unset, it is chosen from the cards, and modules that work are kept.
        type: str
      gpu_driver_stop_services:
        description: Units that may be stopped if they hold a card while the driver changes. They are started again.
        type: list
        elements: str
        default: [nvidia-dcgm, dcgm, dcgm-exporter, nvidia-dcgm-exporter]
      gpu_driver_takeover:
        description: Consent to removing a driver that came by another method, or that is not ours.
        type: bool
        default: false
      gpu_driver_signing_key:
        description: Path, on the host, of the private key that signs the modules now and in later DKMS builds.
        type: str
      gpu_driver_signing_certificate:
        description: Path, on the host, of that key's certificate, in DER form and enrolled.
        type: str
      gpu_driver_persistence:
        description: >-
          Whether to run C(nvidia-persistenced). Unset, it runs with a driver that we installed, and any other is left
          as it is.
        type: bool
      gpu_driver_fabric_manager:
        description: Whether to keep Fabric Manager at the driver's version, on hosts with an NVSwitch.
        type: bool
        default: true
      gpu_allow_display_stop:
        description: Consent to stopping a display manager that holds a card. It is started again afterwards.
        type: bool
        default: false
      gpu_epel_mirror:
        description: EPEL, from which Enterprise Linux 8 and later get DKMS.
        type: str
        default: https://dl.fedoraproject.org/pub/epel
      gpu_epel_archive_mirror:
        description: EPEL's archive, from which CentOS 7 gets DKMS.
        type: str
        default: https://archives.fedoraproject.org/pub/archive/epel
      gpu_cuda_mirror:
        description: >-
          NVIDIA's download tree, which holds CUDA's installers, and under C(repos/) the driver's and Fabric Manager's
          packages.
        type: str
        default: https://developer.download.nvidia.com/compute/cuda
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
      gpu_driver_state:
        description: See the entry point C(main).
        choices: [present, absent]
      gpu_driver_method:
        description: See the entry point C(main).
        choices: [runfile, nvidia, distribution]
      gpu_driver_module_type:
        description: See the entry point C(main).
        choices: [open, proprietary]
