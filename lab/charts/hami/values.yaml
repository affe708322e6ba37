---
global:
  imageRegistry: ""
  labels: {}
fullnameOverride: hami
resourceName: nvidia.com/gpu
device-config:
  content: ""
scheduler:
  kubeScheduler:
    image: {registry: registry.invalid, repository: google_containers/kube-scheduler, tag: ""}
devicePlugin:
  deviceListStrategy: envvar
  securityContext:
    privileged: true
    allowPrivilegeEscalation: true
    capabilities: {drop: [ALL], add: [SYS_ADMIN]}
  nvidiaNodeSelector: {gpu: "on"}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}
