---
# The lab's hosts and the cards they can hold. docs/lab.md explains the fields.
cards:
  P4: {name: Tesla P4, device: "0x1bb3", memory: 7982, capability: "6.1", since: 384, open: false}
  T4: {name: Tesla T4, device: "0x1eb8", memory: 15360, capability: "7.5", since: 410, open: true}
  V100: {name: Tesla V100-PCIE-16GB, device: "0x1db4", memory: 16384, capability: "7.0", since: 384, open: false}
  A100: {name: NVIDIA A100-SXM4-40GB, device: "0x20b0", memory: 40960, capability: "8.0", since: 450, open: true, mig: true}
  L4: {name: NVIDIA L4, device: "0x27b8", memory: 23034, capability: "8.9", since: 525, open: true}
  RTXPRO6000:
    name: NVIDIA RTX PRO 6000 Blackwell Workstation Edition
    device: "0x2bb1"
    class: "0x030000"
    memory: 97887
    capability: "12.0"
    since: 570
    open: true
    proprietary: false

# Cards that the kernel's own driver drives.
others:
  MI210: {vendor: "0x1002", device: "0x740f", class: "0x038000", driver: amdgpu}
  Flex170: {vendor: "0x8086", device: "0x56c0", class: "0x038000", driver: i915}

hosts:
  cp1: {address: 10.213.77.10, weight: 20}  # or 20 busy nodes starve its API server until kubelet kills it
  gpu1: {address: 10.213.77.11, cards: [T4, T4]}
  gpu2: {address: 10.213.77.12, cards: [A100], faults: [audio-function]}
  gpu3: {address: 10.213.77.13, cards: [V100], hostname: GPU-03.lab.test, faults: [swap, nouveau]}
  gpu4: {address: 10.213.77.14, cards: [T4], faults: [nouveau, nouveau-busy]}
  share1: {address: 10.213.77.15, cards: [P4]}
  volc1: {address: 10.213.77.16, cards: [T4]}
  cp2: {address: 10.213.77.17}
  cp3: {address: 10.213.77.18}
  box: {address: 10.213.77.20, cards: [L4], faults: [no-drm]}
  plain1: {address: 10.213.77.21}
  noheaders: {address: 10.213.77.22, cards: [T4], kernel: 6.1.0-0-custom}
  genuine: {address: 10.213.77.23, cards: [T4], kernel: debian}
  native: {address: 10.213.77.41, cards: [T4], kernel: debian, count: 4}
  el1: {address: 10.213.77.30, cards: [T4], system: rocky}
  old1: {address: 10.213.77.31, cards: [T4], system: python36}
  blackwell: {address: 10.213.77.32, cards: [RTXPRO6000], faults: [nova]}
  hgx: {address: 10.213.77.33, cards: [A100, A100], switches: 6}
  secure: {address: 10.213.77.34, cards: [T4], faults: [secure-boot]}
  secure2: {address: 10.213.77.36, cards: [T4], faults: [secure-boot]}
  desk: {address: 10.213.77.35, cards: [T4], faults: [display]}
  amd1: {address: 10.213.77.37, others: [MI210, MI210]}
  intel1: {address: 10.213.77.38, cards: [T4], others: [Flex170]}
  ib1: {address: 10.213.77.39, cards: [L4, L4], adapters: 2}
  node: {address: 10.213.77.101, cards: [T4], count: 21}
