---
description: For the class C(gpushare).
options:
  gpu_gpushare_unit:
    description: The unit in which pods ask for memory, C(GiB) or C(MiB). It is the same for the whole class.
    type: str
    choices: [GiB, MiB]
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
