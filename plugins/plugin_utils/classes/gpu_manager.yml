---
description: For the class C(gpu_manager).
options:
  gpu_manager_plugin_image:
    description: GPU-Manager. The default does not suit containerd under the systemd cgroup driver.
    type: str
  gpu_manager_admission_image:
    description: Its scheduler extender, gpu-admission, as its maintainer published it.
    type: str
