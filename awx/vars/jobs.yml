---
# Each template runs the playbook of its name. Its questions are in questions.yml.
__gpu_templates:
  - name: site
    description: Make the cluster and its GPU nodes what the inventory says.
    questions: &site [allow_drain, allow_reboot, delete_emptydir_data, wait_for_jobs, max_unavailable]
  - name: status
    description: Show health, drift and who holds each card. It changes nothing.
    questions: [fail_on_drift]
  - name: switch_class
    description: Drain the nodes in the limit, and give them another class.
    questions: [new_class, delete_emptydir_data, wait_for_jobs]
  - name: upgrade_driver
    description: Roll a driver through the fleet, a canary first. It drains each node.
    questions: [driver_version, allow_reboot, delete_emptydir_data, wait_for_jobs, max_unavailable]
  - name: upgrade_cluster
    description: Upgrade Kubernetes, the control planes first and then a canary. It drains each node.
    questions: [kubernetes_version, delete_emptydir_data, wait_for_jobs, max_unavailable]
  - name: maintenance
    description: Drain the nodes in the limit until further notice, or bring them back.
    questions: [maintenance, maintenance_reason, maintenance_tasks, maintenance_reboot, allow_reboot, delete_emptydir_data, wait_for_jobs]
  - name: health
    description: Report sick cards, close their nodes to new pods, or repair them.
    questions: [health_action, allow_drain, allow_reboot, delete_emptydir_data, wait_for_jobs, max_unavailable]
  - name: remove_node
    description: Drain the nodes in the limit, and take them out of the cluster.
    questions: [confirm_node, confirm_gone, remove_control_plane, delete_emptydir_data, wait_for_jobs]
  - name: reset
    description: Take the hosts in the limit out of the cluster, and remove what was installed on them.
    questions: [confirm, confirm_destroy, delete_emptydir_data, wait_for_jobs]
  - name: renew_certificates
    description: Renew the control planes' certificates, one at a time. It disturbs no pod.
    questions: [kubeadm_timeout]
  - name: kubeconfig
    description: Write an administrator's kubeconfig to a path that the execution environment shares.
    questions: [kubeconfig_out]

__gpu_workflow:
  name: plan, approve, apply
  description: Plan site in check mode, wait for approval, apply just that plan, and check the status.
  questions: *site
  extra_vars:
    gpu_only_as_planned: true
  # Only success leads on. AWX calls a workflow successful if a failed job has a path to follow.
  nodes:
    - identifier: plan
      unified_job_template: &site_template
        name: "{{ gpu_awx_name }}: site"
        type: job_template
        organization: {name: "{{ gpu_awx_organization }}"}
      job_type: check
      diff_mode: true
      related:
        success_nodes: [{identifier: approve}]
    - identifier: approve
      unified_job_template:
        name: "{{ gpu_awx_name }}: apply the plan?"
        type: workflow_approval
        description: The plan is in the output of the job before this.
        timeout: 86400
      related:
        success_nodes: [{identifier: apply}]
    - identifier: apply
      unified_job_template: *site_template
      related:
        success_nodes: [{identifier: status}]
    - identifier: status
      unified_job_template:
        name: "{{ gpu_awx_name }}: status"
        type: job_template
        organization: {name: "{{ gpu_awx_organization }}"}
      extra_data:
        gpu_status_fail_on_drift: "true"

__gpu_schedules:
  - name: nightly drift
    description: Fails if a node has drifted, is broken, has a sick card or can't be read.
    template: status
    rrule: DTSTART:20260101T020000Z RRULE:FREQ=DAILY;INTERVAL=1
    extra_data:
      gpu_status_fail_on_drift: "true"
  - name: quarantine
    description: Every 15 minutes, closes nodes that have a sick card to new pods. It evicts nothing.
    template: health
    rrule: DTSTART:20260101T000000Z RRULE:FREQ=MINUTELY;INTERVAL=15
    starts_off: true
    extra_data:
      gpu_health_action: quarantine
