---
description: For the class C(volcano_vgpu). No default replaces a value that is deployed.
options:
  gpu_volcano_vgpu_plugin_image:
    description: Volcano's vGPU plugin.
    type: str
  gpu_volcano_vgpu_memory_factor:
    description: The MiB in each unit of C(volcano.sh/vgpu-memory). It is the same for the whole class.
    type: int
    default: 1
  gpu_volcano_vgpu_shares:
    description: The most containers on one card. It is the same for the whole class.
    type: int
    default: 10
