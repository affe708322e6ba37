---
# A whole card, through a claim that is made for each pod from this template.
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata:
  name: one-gpu
spec:
  spec:
    devices:
      requests:
        - name: gpu
          exactly:
            deviceClassName: gpu.nvidia.com
---
apiVersion: v1
kind: Pod
metadata:
  name: example-dra
spec:
  restartPolicy: Never
  resourceClaims:
    - name: gpu
      resourceClaimTemplateName: one-gpu
  containers:
    - name: job
      image: docker.io/library/debian:12.11-slim
      command: [nvidia-smi, -L]
      resources:
        claims:
          - name: gpu
