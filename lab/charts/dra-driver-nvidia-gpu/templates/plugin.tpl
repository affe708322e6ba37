{{- if not .Values.gpuResourcesEnabledOverride }}{{ fail "Set gpuResourcesEnabledOverride to serve GPUs." }}{{ end }}
{{- if .Values.resources.computeDomains.enabled }}{{ fail "The lab does not simulate compute domains." }}{{ end }}
{{- if not (or .Values.resourceApiVersion (.Capabilities.APIVersions.Has "resource.k8s.io/v1/DeviceClass")) }}
{{- fail "The cluster serves no known version of resource.k8s.io." }}
{{- end }}
{{- $name := .Values.nameOverride | default .Chart.Name }}
{{- $selector := .Values.selectorLabelsOverride | default (dict (print $name "-component") "kubelet-plugin") }}
{{- $own := .Values.kubeletPlugin }}
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.nvidia.com}
spec:
  extendedResourceName: nvidia.com/gpu
  selectors:
    - cel: {expression: "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu'"}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ $name }}-kubelet-plugin
  labels: {helm.sh/chart: {{ $name }}-{{ .Chart.Version }}}
spec:
  selector: {matchLabels: {{ toJson $selector }}}
  updateStrategy: {{ toJson $own.updateStrategy }}
  template:
    metadata: {labels: {{ toJson $selector }}, annotations: {{ toJson $own.podAnnotations }}}
    spec:
      serviceAccountName: {{ $name }}
      priorityClassName: system-node-critical
      nodeSelector: {{ toJson $own.nodeSelector }}
      affinity: {{ toJson $own.affinity }}
      tolerations: {{ toJson $own.tolerations }}
      containers:
        - name: gpus
          image: {{ .Values.image.repository }}:{{ .Values.image.tag | default (print "v" .Chart.AppVersion) }}
          command: [gpu-kubelet-plugin]
          securityContext: {privileged: true}
          resources: {{ toJson $own.containers.gpus.resources }}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: NVIDIA_VISIBLE_DEVICES, value: void}
            - {name: KUBELET_REGISTRAR_DIRECTORY_PATH, value: {{ $own.kubeletRegistrarDirectoryPath }}}
            - {name: KUBELET_PLUGINS_DIRECTORY_PATH, value: {{ $own.kubeletPluginsDirectoryPath }}}
          volumeMounts:
            - {name: plugins-registry, mountPath: {{ $own.kubeletRegistrarDirectoryPath }}}
            - {name: plugins, mountPath: {{ $own.kubeletPluginsDirectoryPath }}}
            - {name: cdi, mountPath: /var/run/cdi}
            - {name: driver-root, mountPath: /driver-root, mountPropagation: HostToContainer}
      volumes:
        - {name: plugins-registry, hostPath: {path: {{ $own.kubeletRegistrarDirectoryPath }}}}
        - {name: plugins, hostPath: {path: {{ $own.kubeletPluginsDirectoryPath }}}}
        - {name: cdi, hostPath: {path: /var/run/cdi}}
        - {name: driver-root, hostPath: {path: {{ .Values.nvidiaDriverRoot }}}}
