---
# One share of a card, held to 1024 MiB and 25% of its cores. HAMi's webhook gives the pod its scheduler.
apiVersion: v1
kind: Pod
metadata:
  name: example-hami
spec:
  restartPolicy: Never
  containers:
    - name: job
      image: docker.io/library/debian:12.11-slim
      command: [nvidia-smi, -L]
      resources:
        limits:
          nvidia.com/vgpu: 1
          nvidia.com/gpumem: 1024
          nvidia.com/gpucores: 25
