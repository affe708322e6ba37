---
# A survey's answer overrides the inventory, and so does its default. So only a job's own arguments and the consents
# are asked, and only a consent has a default. Surveys have no booleans.
__gpu_classes: [amd, dra, exclusive, gpu_manager, gpushare, hami, intel, mig, mps, time_slicing, volcano, volcano_vgpu]

__gpu_questions:
  allow_drain:
    <<: &consent {type: multiplechoice, choices: ["false", "true"], default: "false", required: true}
    variable: gpu_allow_drain
    question_name: May nodes be drained?
  allow_reboot:
    <<: *consent
    variable: gpu_allow_reboot
    question_name: May hosts be rebooted?
  delete_emptydir_data:
    <<: *consent
    variable: gpu_delete_emptydir_data
    question_name: May a drain delete what pods keep in emptyDir volumes?
  wait_for_jobs:
    variable: gpu_wait_for_jobs
    question_name: Should a drain wait for running Jobs to end?
    question_description: Leave it empty to go by the inventory.
    type: multiplechoice
    choices: ["false", "true"]
    required: false
  max_unavailable:
    variable: gpu_max_unavailable
    question_name: How many nodes may be out of service at once?
    question_description: Leave it empty to go by the inventory.
    type: integer
    min: 1
    max: 1000
    required: false
  fail_on_drift:
    <<: *consent
    variable: gpu_status_fail_on_drift
    question_name: Should the job fail if a node has drifted or is broken?
  new_class:
    variable: gpu_new_class
    question_name: Which class do the nodes in the limit get?
    question_description: Change gpu_class in the inventory afterwards.
    type: multiplechoice
    choices: "{{ __gpu_classes }}"
    required: true
  driver_version:
    variable: gpu_driver_version
    question_name: Which driver?
    question_description: Its whole version, such as 580.178.04.
    type: text
    required: true
  kubernetes_version:
    variable: gpu_kubeadm_version
    question_name: Which release of Kubernetes?
    question_description: Its whole version, such as 1.35.8. Change it in the inventory afterwards, if that names one.
    type: text
    required: true
  maintenance:
    variable: gpu_maintenance
    question_name: Do the nodes in the limit go out of service, or come back?
    type: multiplechoice
    choices: [out, back]
    required: true
  maintenance_reason:
    variable: gpu_maintenance_reason
    question_name: Why do they go out?
    type: text
    required: false
  maintenance_reboot:
    <<: *consent
    variable: gpu_maintenance_reboot
    question_name: Should they be rebooted while they are drained?
  health_action:
    variable: gpu_health_action
    question_name: What should be done about sick cards?
    question_description: A report changes nothing, and a quarantine evicts nothing. A repair needs the consent to a drain.
    type: multiplechoice
    choices: [report, quarantine, repair]
    required: true
  confirm:
    variable: gpu_confirm
    question_name: Name the hosts of the limit once more
    question_description: Their inventory names, with commas between.
    type: text
    required: true
  confirm_destroy:
    variable: gpu_confirm_destroy
    question_name: To destroy the whole cluster, name the control plane that created it
    type: text
    required: false
  confirm_node:
    variable: gpu_confirm
    question_name: Name the hosts of the limit once more, unless they are gone
    question_description: Their inventory names, with commas between.
    type: text
    required: false
  confirm_gone:
    variable: gpu_confirm_gone
    question_name: Which of them can't be reached, and will not come back?
    type: text
    required: false
  remove_control_plane:
    <<: *consent
    variable: gpu_remove_control_plane
    question_name: May a control plane that still answers be taken out of the cluster?
  maintenance_tasks:
    variable: gpu_maintenance_tasks
    question_name: Which file of tasks should run on each drained node?
    question_description: Its path in the project. Leave it empty for none.
    type: text
    required: false
  kubeadm_timeout:
    variable: gpu_kubeadm_timeout
    question_name: How many seconds may each step take?
    question_description: Leave it empty to go by the inventory.
    type: integer
    min: 1
    max: 86400
    required: false
  kubeconfig_out:
    variable: gpu_kubeconfig_out
    question_name: Where should it be written?
    question_description: The file is lost with the job, unless its folder is mounted into the execution environment.
    type: text
    required: true
