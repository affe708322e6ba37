---
# One share of a card, held to 1024 units of gpu_volcano_vgpu_memory_factor MiB and 25% of its cores.
apiVersion: v1
kind: Pod
metadata:
  name: example-volcano-vgpu
spec:
  restartPolicy: Never
  schedulerName: volcano
  containers:
    - name: job
      image: docker.io/library/debian:12.11-slim
      command: [nvidia-smi, -L]
      resources:
        limits:
          volcano.sh/vgpu-number: 1
          volcano.sh/vgpu-memory: 1024
          volcano.sh/vgpu-cores: 25
