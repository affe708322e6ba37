---
gpu_node_labels: {example.com/team: research}
gpu_node_taints: ["example.com/gpu=only:NoSchedule"]
