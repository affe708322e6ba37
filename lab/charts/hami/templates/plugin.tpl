{{- $own := dict "app.kubernetes.io/component" "hami-device-plugin" -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Values.fullnameOverride }}-device-plugin
  labels: {{ merge (dict "helm.sh/chart" (print "hami-" .Chart.Version)) $own .Values.global.labels | toJson }}
  annotations: {{ toJson .Values.global.annotations }}
spec:
  selector: {matchLabels: {{ toJson $own }}}
  updateStrategy: {{ toJson .Values.devicePlugin.updateStrategy }}
  template:
    metadata:
      labels: {{ toJson $own }}
      annotations: {{ toJson .Values.devicePlugin.podAnnotations }}
    spec:
      serviceAccountName: {{ .Values.fullnameOverride }}
      nodeSelector: {{ toJson .Values.devicePlugin.nvidiaNodeSelector }}
      tolerations: {{ toJson .Values.devicePlugin.tolerations }}
      containers:
        - name: device-plugin
          image: {{ .Values.global.imageRegistry | default "docker.io" }}/projecthami/hami:v{{ .Chart.AppVersion }}
          command: [nvidia-device-plugin, --config-file=/config/device-config.yaml]
          lifecycle: {postStart: {exec: {command: [cp, /k8s-vgpu/lib/nvidia/libvgpu.so, /usr/local/vgpu]}}}
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: HOOK_PATH, value: /usr/local}
            - {name: DEVICE_LIST_STRATEGY, value: {{ toJson .Values.devicePlugin.deviceListStrategy }}}
          securityContext: {{ toJson .Values.devicePlugin.securityContext }}
          volumeMounts:
            - {name: sockets, mountPath: /var/lib/kubelet/device-plugins}
            - {name: library, mountPath: /usr/local/vgpu}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /config}
      volumes:
        - {name: sockets, hostPath: {path: /var/lib/kubelet/device-plugins}}
        - {name: library, hostPath: {path: /usr/local/vgpu}}
        - {name: tmp, hostPath: {path: /tmp}}
        - {name: config, configMap: {name: {{ .Values.fullnameOverride }}}}
