---
description: For the classes that use NVIDIA's device plugin, which are C(exclusive), C(mig), C(mps) and C(time_slicing).
options:
  gpu_device_plugin_image:
    description: NVIDIA's device plugin. The default never replaces the image of a plugin that is already deployed.
    type: str
  gpu_replicas:
    description: >-
      How many pods share each card, under C(mps) and C(time_slicing). It may differ from node to node. The default
      never changes a node that has its own.
    type: int
    default: 4
  gpu_device_plugin_method:
    description: C(manifest) or C(helm). Unset, it stays as it is, and a new plugin comes from our manifests.
    type: str
    choices: [manifest, helm]
  gpu_device_plugin_chart:
    description: The Helm repository that has the chart, or the chart itself as a file, a C(.tgz) URL or C(oci://).
    type: str
    default: https://nvidia.github.io/k8s-device-plugin
  gpu_device_plugin_chart_version:
    description: The chart's version. The default never replaces one that is installed.
    type: str
  gpu_device_plugin_values:
    description: Your own values for the chart. Those that place its pods, and C(config), are the class's.
    type: dict
    default: {}
