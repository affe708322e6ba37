---
# Written by `make docs`.
galaxy_info:
  author: gpufleet.k8s maintainers
  description: Create a cluster or join one
  license: GPL-3.0-or-later
  min_ansible_version: 2.16.0
