---
# First, since kubeadm reset deletes etcd's data even where it could not take the member out.
- name: Take the control plane's member out of etcd, if the rest have a quorum
  gpufleet.k8s.internal_etcd_member:
    member: "{{ __gpu_plan.job.remove_member.member }}"
  delegate_to: "{{ __gpu_plan.job.remove_member.through | default(inventory_hostname) }}"  # read before the when
  when: "'remove_member' in __gpu_plan.job.steps"

- name: Run kubeadm reset, and remove the pod network
  gpufleet.k8s.internal_clean:
    work: "{{ __gpu_plan.job.reset_kubeadm }}"
  when: "'reset_kubeadm' in __gpu_plan.job.steps"

- name: Delete the Node
  gpufleet.k8s.internal_delete_node:
    node: "{{ __gpu_plan.node }}"
  when: __gpu_plan.job.steps | intersect(['delete_node', 'forget_node']) | length > 0

- name: Remove our record of the join, last, so that a run that is cut off is finished by the next
  gpufleet.k8s.internal_clean:
    work:
      paths: "{{ __gpu_plan.job.records }}"
  when: "'reset_kubeadm' in __gpu_plan.job.steps"
