---
description: For the class C(amd).
options:
  gpu_amd_plugin_image:
    description: ROCm's device plugin. The default never replaces the image of one that is deployed.
    type: str
    default: docker.io/rocm/k8s-device-plugin:1.31.0.9
