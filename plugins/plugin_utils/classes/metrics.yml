---
description: For GPU metrics, on the nodes of any NVIDIA class.
options:
  gpu_metrics:
    description: Whether the node runs dcgm-exporter. Unset, it stays as it is, and a new node does not.
    type: bool
  gpu_metrics_image:
    description: The exporter. The default never replaces the image of one that is deployed.
    type: str
