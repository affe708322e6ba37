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
    default: registry.cn-hangzhou.aliyuncs.com/acs/k8s-gpushare-plugin:v2-1.11-aff8a23
  gpu_gpushare_extender_image:
    description: The scheduler extender, likewise.
    type: str
    default: registry.cn-hangzhou.aliyuncs.com/acs/k8s-gpushare-schd-extender:1.11-d170d8a
  gpu_gpushare_inspect:
    description: Whether to install C(kubectl-inspect-gpushare) on a control plane. Set it for those hosts.
    type: bool
    default: false
  gpu_gpushare_inspect_url:
    description: Where that program lies. Upstream's is for x86-64.
    type: str
    default: https://github.com/AliyunContainerService/gpushare-device-plugin/releases/download/v0.3.0/kubectl-inspect-gpushare
  gpu_gpushare_inspect_checksum:
    description: Its SHA-256.
    type: str
