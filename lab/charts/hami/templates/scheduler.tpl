{{- $name := print .Values.fullnameOverride "-scheduler" -}}
{{- $own := dict "app.kubernetes.io/component" "hami-scheduler" -}}
{{- $registry := .Values.global.imageRegistry -}}
{{- $image := .Values.scheduler.kubeScheduler.image -}}
{{- $new := genSelfSignedCert $name nil (list (print $name "." .Release.Namespace ".svc")) 30 -}}
{{- $tls := (lookup "v1" "Secret" .Release.Namespace (print $name "-tls")).data -}}
{{- $tls = $tls | default (dict "crt" (b64enc $new.Cert) "key" (b64enc $new.Key)) -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-tls
  annotations: {helm.sh/resource-policy: keep}  # upstream's is made by a job, and so outlasts the release
data: {{ toJson $tls }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ $name }}}
spec: {selector: {{ toJson $own }}, ports: [{port: 443}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: {{ .Values.fullnameOverride }}-webhook}
webhooks:
  - name: vgpu.hami.io
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
    clientConfig:
      caBundle: {{ $tls.crt }}
      service: {name: {{ $name }}, namespace: {{ .Release.Namespace }}, path: /webhook}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ $name }}, labels: {{ toJson $own }}}
spec:
  replicas: 1
  selector: {matchLabels: {{ toJson $own }}}
  template:
    metadata:
      labels: {{ toJson $own }}
      annotations: {checksum/config: {{ index .Values "device-config" "content" | sha256sum }}}
    spec:
      serviceAccountName: {{ .Values.fullnameOverride }}
      nodeSelector: {{ toJson .Values.scheduler.nodeSelector }}
      tolerations: {{ toJson .Values.scheduler.tolerations }}
      containers:
        - name: kube-scheduler
          image: {{ $registry | default $image.registry }}/{{ $image.repository }}:{{ $image.tag }}
          command: [kube-scheduler, --config=/config/scheduler.yaml]
          volumeMounts: [{name: config, mountPath: /config}]
        - name: extender
          image: {{ $registry | default "docker.io" }}/projecthami/hami:v{{ .Chart.AppVersion }}
          command: [scheduler, --http_bind=0.0.0.0:443, --cert_file=/tls/crt, --key_file=/tls/key]
          args: [--scheduler-name=hami-scheduler, --device-config-file=/config/device-config.yaml]
          env: [{name: NVIDIA_VISIBLE_DEVICES, value: void}]
          readinessProbe: {httpGet: {path: /readyz, port: 443, scheme: HTTPS}, periodSeconds: 2}
          volumeMounts: [{name: config, mountPath: /config}, {name: tls, mountPath: /tls}]
      volumes:
        - {name: config, configMap: {name: {{ .Values.fullnameOverride }}}}
        - {name: tls, secret: {secretName: {{ $name }}-tls}}
