apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Values.fullnameOverride }}}
data:
  device-config.yaml: |
{{- with index .Values "device-config" "content" }}
    {{- nindent 4 . }}
{{- else }}
    nvidia: {resourceCountName: {{ .Values.resourceName }}, resourceMemoryName: nvidia.com/gpumem, deviceSplitCount: 10}
    amd: {resourceCountName: amd.com/gpu}
{{- end }}
  scheduler.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    leaderElection: {resourceName: hami-scheduler, resourceNamespace: {{ .Release.Namespace }}}
    profiles: [{schedulerName: hami-scheduler}]
    extenders:
      - urlPrefix: https://127.0.0.1:443
        enableHTTPS: true
        tlsConfig: {insecure: true}
        filterVerb: filter
        nodeCacheCapable: true
        managedResources:
          {{- range list .Values.resourceName "nvidia.com/gpumem" "nvidia.com/gpucores" }}
          - {name: {{ . }}, ignoredByScheduler: true}
          {{- end }}
