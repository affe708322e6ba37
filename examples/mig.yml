---
# One instance of a profile that the node's gpu_mig_layout has.
apiVersion: v1
kind: Pod
metadata:
  name: example-mig
spec:
  restartPolicy: Never
  containers:
    - name: job
      image: docker.io/library/debian:12.11-slim
      command: [nvidia-smi, -L]
      resources:
        limits:
          nvidia.com/mig-1g.5gb: 1
