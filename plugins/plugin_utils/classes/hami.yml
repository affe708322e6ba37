---
description: For the class C(hami). They are the same for the whole class.
options:
  gpu_hami_chart:
    description: The Helm repository that has the chart, or the chart itself as a file, a C(.tgz) URL or C(oci://).
    type: str
    default: https://project-hami.github.io/HAMi
  gpu_hami_version:
    description: The chart's version. The default never replaces one that is installed.
    type: str
  gpu_hami_shares:
    description: The most containers on one card. The default never replaces a number that is deployed.
    type: int
    default: 10
  gpu_hami_values:
    description: Your own values for the chart. The resources' names and the plugin's place are the class's.
    type: dict
    default: {}
