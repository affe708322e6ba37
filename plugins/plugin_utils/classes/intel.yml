---
description: For the class C(intel).
options:
  gpu_intel_plugin_image:
    description: Intel's GPU plugin. The default never replaces the image of one that is deployed.
    type: str
