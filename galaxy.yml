---
namespace: gpufleet
name: k8s
version: 0.2.0
readme: README.md
description: Turns Linux machines into Kubernetes GPU nodes, and proves that each one works.
authors:
  - gpufleet.k8s maintainers
license:
  - GPL-3.0-or-later
# Galaxy takes no collection without one. This is a placeholder, to be replaced before publishing.
repository: https://git.example.com/gpufleet/k8s
tags: [infrastructure, linux, kubernetes, gpu, nvidia, amd, intel]
dependencies:
  community.general: ">=8.0.0"
  kubernetes.core: ">=3.0.0,<7.0.0"  # we call its client, which is no public interface, so no major that we have not run
build_ignore:
  - .*
  - "*.tar.gz"
  - Makefile
  - ansible.cfg
  - awx
  - collections
  - execution-environment.yml
  - inventories/lab
  - lab
  - molecule
  - playbooks/collections
  - pyproject.toml
  - requirements
  - tests
  - tools
