---
# A whole card. The image brings ROCm; the pod gets only the device files.
apiVersion: v1
kind: Pod
metadata:
  name: example-amd
spec:
  restartPolicy: Never
  containers:
    - name: job
      image: docker.io/library/debian:12.11-slim
      command: [ls, /dev/kfd, /dev/dri]
      resources:
        limits:
          amd.com/gpu: 1
