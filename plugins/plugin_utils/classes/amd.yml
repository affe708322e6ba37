---
description: For the class C(amd).
options:
  gpu_amd_plugin_image:
    description: ROCm's device plugin. The default never replaces the image of one that is deployed.
    type: str
