---
nameOverride: ""
selectorLabelsOverride: {}
nvidiaDriverRoot: /
resourceApiVersion: ""
gpuResourcesEnabledOverride: false
image: {repository: registry.k8s.io/dra-driver-nvidia/dra-driver-nvidia-gpu, tag: ""}
resources:
  computeDomains: {enabled: true}
kubeletPlugin:
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 100%}}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
  kubeletRegistrarDirectoryPath: /var/lib/kubelet/plugins_registry
  kubeletPluginsDirectoryPath: /var/lib/kubelet/plugins
  containers:
    gpus: {resources: {}}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: nvidia.com/gpu.present, operator: In, values: ["true"]}]
