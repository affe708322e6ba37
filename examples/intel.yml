---
# A whole card. Ask for gpu.intel.com/xe where the kernel's driver is xe.
apiVersion: v1
kind: Pod
metadata:
  name: example-intel
spec:
  restartPolicy: Never
  containers:
    - name: job
      image: docker.io/library/debian:12.11-slim
      command: [ls, /dev/dri]
      resources:
        limits:
          gpu.intel.com/i915: 1
