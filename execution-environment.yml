---
# For AWX: ansible-builder build --tag REGISTRY/gpufleet-ee:0.2.0
# The collection itself comes from AWX's project, so this is built again only when its dependencies change.
version: 3

images:
  base_image:
    name: quay.io/centos/centos:stream9

dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.19,<2.20  # hosts with Python 3.6 need >=2.16,<2.17
  ansible_runner:
    package_pip: ansible-runner>=2.4,<3
  galaxy:
    collections:
      - name: community.general
        version: ">=8.0.0"
      - name: kubernetes.core
        version: ">=3.0.0,<7"
  python: requirements.txt
  system:
    - gzip
    - openssh-clients
    - sshpass
    - tar
  exclude:
    system:
      - openshift-clients  # kubernetes.core asks for it, and CentOS does not have it

additional_build_steps:
  append_final:
    - ARG HELM_VERSION=v3.19.0
    - >-
      RUN set -e; cd /tmp;
      platform=linux-$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/');
      url=https://get.helm.sh/helm-$HELM_VERSION-$platform.tar.gz;
      curl -fsSL -o helm.tar.gz $url;
      echo "$(curl -fsSL $url.sha256)  helm.tar.gz" | sha256sum --check;
      tar -xzf helm.tar.gz --no-same-owner --strip-components=1 -C /usr/local/bin $platform/helm;
      rm helm.tar.gz
