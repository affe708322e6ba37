---
# NCCL's all-reduce across two nodes with gpu_rdma=true, one card on each. docs/how-to/rdma.md says how to read it.
apiVersion: v1
kind: Service
metadata:
  name: nccl-test
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    job-name: nccl-test
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: nccl-test
data:
  all_reduce.py: |
    import time

    import torch
    import torch.distributed as group

    GIB, ROUNDS = 1, 20

    group.init_process_group("nccl")
    values = torch.ones(GIB * 2**28, device="cuda")
    group.all_reduce(values)
    assert bool((values == group.get_world_size()).all()), "the sum is wrong"
    start = time.monotonic()
    for _ in range(ROUNDS):
        group.all_reduce(values)
    torch.cuda.synchronize()
    print(f"all-reduce: {ROUNDS * GIB * 2**30 * 8 / (time.monotonic() - start) / 1e9:.0f} Gb/s")
    group.destroy_process_group()
---
apiVersion: batch/v1
kind: Job
metadata:
  name: nccl-test
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      subdomain: nccl-test
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  job-name: nccl-test
      containers:
        - name: test
          image: nvcr.io/nvidia/pytorch:25.01-py3
          command: [sh, -c, RANK=$JOB_COMPLETION_INDEX exec python3 /test/all_reduce.py]
          env:
            - {name: MASTER_ADDR, value: nccl-test-0.nccl-test}
            - {name: MASTER_PORT, value: "29500"}
            - {name: WORLD_SIZE, value: "2"}
            - {name: NCCL_NET, value: IB}  # so that it fails, and does not fall back to TCP
            - {name: NCCL_DEBUG, value: INFO}
          resources:
            limits:
              nvidia.com/gpu: 1
              rdma/rdma_shared_device_a: 1
          volumeMounts:
            - {name: test, mountPath: /test}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - {name: test, configMap: {name: nccl-test}}
        - {name: shm, emptyDir: {medium: Memory}}
