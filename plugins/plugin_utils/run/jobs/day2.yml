---
description: For the playbooks that run a fleet.
options:
  gpu_new_class:
    description: For C(switch_class.yml), the class to switch to.
    type: str
  gpu_driver_rollback:
    description: Whether the old driver is put back if the new one fails. Its files must be at hand.
    type: bool
    default: true
  gpu_upgrade_containerd:
    description: Whether C(upgrade_cluster.yml) replaces containerd 1 with 2 even where the release does not need that.
    type: bool
    default: false
  gpu_kubeadm_patches:
    description: For C(upgrade_cluster.yml), a folder on each host with your patches, as for kubeadm's C(--patches).
    type: str
  gpu_maintenance:
    description: For C(maintenance.yml), C(out) or C(back). With C(out), C(site.yml) changes nodes in maintenance too.
    type: str
    choices: [out, back]
  gpu_maintenance_reason:
    description: Why the node is out. It is noted on the Node, and C(status.yml) shows it.
    type: str
    default: no reason given
  gpu_maintenance_reboot:
    description: Whether C(maintenance.yml) reboots the drained node. It needs O(gpu_allow_reboot) too.
    type: bool
    default: false
  gpu_maintenance_tasks:
    description: >-
      A file of your own tasks on the controller, which C(maintenance.yml) runs on each drained node, before any
      reboot. With it, O(gpu_maintenance) is C(back) unless you set it.
    type: str
  gpu_kubeconfig_out:
    description: For C(kubeconfig.yml), the file to write on the controller.
    type: str
  gpu_confirm_gone:
    description: For C(remove_node.yml), the hosts that can't be reached and will not come back.
    type: list
    elements: str
    default: []
  gpu_remove_control_plane:
    description: Whether C(remove_node.yml) takes a control plane in O(gpu_confirm) out of the cluster, and out of etcd.
    type: bool
    default: false
  gpu_confirm:
    description: For C(remove_node.yml) and C(reset.yml), the inventory name of every host of the run.
    type: list
    elements: str
    default: []
  gpu_confirm_destroy:
    description: For C(reset.yml) to destroy the cluster, the inventory name of the control plane that created it.
    type: str
  gpu_remove_classes:
    description: Classes that no node has any more, whose plugin, scheduler entry and extender are to be removed.
    type: list
    elements: str
    default: []
  gpu_status_json:
    description: A file on the controller, for C(status.yml) to write its JSON to.
    type: str
  gpu_status_html:
    description: The same, for its web page.
    type: str
  gpu_status_fail_on_drift:
    description: Whether C(status.yml) fails if a node has drifted, is broken, has a sick card or can't be read.
    type: bool
    default: false
  gpu_status_timeout:
    description: Seconds for which C(status.yml) waits for C(nvidia-smi).
    type: int
    default: 20
  gpu_mirror_list_json:
    description: A file on the controller, for C(mirror_list.yml) to write its JSON to.
    type: str
