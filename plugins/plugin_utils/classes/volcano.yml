---
description: For the class C(volcano). The last three are for C(volcano_vgpu) too.
options:
  gpu_volcano_plugin_image:
    description: Volcano's device plugin. The default knows no memory factor, so one other than 1 needs your own build.
    type: str
  gpu_volcano_memory_factor:
    description: The MiB in each unit of C(volcano.sh/gpu-memory). It is the same for the whole class.
    type: int
    default: 1
  gpu_volcano_version:
    description: >-
      The release to install where there is no Volcano. One that is there is never upgraded, and this only says which
      it is if its image's tag does not.
    type: str
  gpu_volcano_chart:
    description: The Helm repository that has the chart, or the chart itself as a file, a C(.tgz) URL or C(oci://).
    type: str
    default: https://volcano-sh.github.io/helm-charts
  gpu_volcano_values:
    description: Your own values for the chart, when it is first installed.
    type: dict
    default: {}
