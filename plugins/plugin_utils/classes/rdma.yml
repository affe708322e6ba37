---
description: For GPUDirect RDMA, on the nodes of any NVIDIA class. The roles nvidia_driver and container_runtime read the first too.
options:
  gpu_rdma:
    description: Whether the node is made ready for GPUDirect RDMA. Unset, it stays as it is, and a new node is not.
    type: bool
  gpu_rdma_image:
    description: The RDMA shared device plugin. The default never replaces the image of one that is deployed.
    type: str
