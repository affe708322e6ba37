---
description: For the class C(dra). They are the same for the whole class.
options:
  gpu_dra_chart:
    description: The chart of NVIDIA's DRA driver, as C(oci://), a file or a C(.tgz) URL, or a Helm repository that has it.
    type: str
    default: oci://registry.k8s.io/dra-driver-nvidia/charts/dra-driver-nvidia-gpu
  gpu_dra_version:
    description: The chart's version. The default never replaces one that is installed.
    type: str
  gpu_dra_image:
    description: The DRA driver. Unless you name one, its tag follows the chart's version.
    type: str
  gpu_dra_values:
    description: Your own values for the chart. Its names, the plugin's place and its paths are the class's.
    type: dict
    default: {}
