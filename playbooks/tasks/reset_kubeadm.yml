---
- name: Run kubeadm reset, and remove the pod network
  gpufleet.k8s.internal_clean:
    work: "{{ __gpu_plan.job.reset_kubeadm }}"

- name: Delete the Node
  gpufleet.k8s.internal_delete_node:
    node: "{{ __gpu_plan.node }}"
  when: "'delete_node' in __gpu_plan.job.steps"

- name: Remove our record of the join, last, so that a run that is cut off is finished by the next
  gpufleet.k8s.internal_clean:
    work:
      paths: "{{ __gpu_plan.job.records }}"
