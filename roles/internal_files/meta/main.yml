---
# Written by `make docs`.
galaxy_info:
  author: gpufleet.k8s maintainers
  description: Serve the other roles
  license: GPL-3.0-or-later
  min_ansible_version: 2.16.0
