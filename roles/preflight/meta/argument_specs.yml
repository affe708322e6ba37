---
argument_specs:
  main:
    short_description: Check every host and print the plan
    description: >-
      Reads every host and the cluster, plans all layers, and stops on any problem. It changes nothing, and it reads
      the variables of every other role too.
    options:
      gpu_class:
        description: >-
          How the node hands out its GPUs, such as C(exclusive) or C(mps). A host without a class is a plain worker.
        type: str
      gpu_kubeconfig:
        description: >-
          Path of a kubeconfig on the controller. Unset, C(K8S_AUTH_*) is used, or else a control plane's admin.conf,
          held in memory.
        type: str
      gpu_kubeconfig_context:
        description: >-
          The context to use. Needed when O(gpu_kubeconfig) has several, since its current context is never trusted.
        type: str
      gpu_allow_drain:
        description: Consent to a change that disturbs running pods or GPU containers. A node is drained first.
        type: bool
        default: false
      gpu_allow_reboot:
        description: Consent to a reboot, where the plan needs one.
        type: bool
        default: false
      gpu_only_as_planned:
        description: >-
          Whether to refuse any step that is not in C(gpufleet_plan), which an earlier job of an AWX workflow published.
        type: bool
        default: false
      gpu_max_unavailable:
        description: >-
          How many nodes may be out of service at once, through all runs together. The lowest value of the run's hosts
          counts.
        type: int
        default: 1
      gpu_drain_timeout:
        description: Seconds to wait for a node's pods to leave.
        type: int
        default: 600
      gpu_delete_emptydir_data:
        description: >-
          Consent to evicting pods whose C(emptyDir) or ephemeral volumes are then deleted. One in memory needs none.
        type: bool
        default: false
      gpu_wait_for_jobs:
        description: Whether a drain first waits for the pods that end by themselves, such as those of Jobs.
        type: bool
        default: false
      gpu_jobs_timeout:
        description: Seconds to wait for those. After that the node is put back in service, and nothing is evicted.
        type: int
        default: 86400
      gpu_turn_timeout:
        description: Seconds to wait while another run has as many nodes out of service as are allowed.
        type: int
        default: 3600
      gpu_takeover:
        description: Consent to taking nodes over from another device plugin, and a scheduler's entry from another extender.
        type: bool
        default: false
      gpu_image_registry:
        description: A registry, with an optional port and path, that replaces the registry of every default image.
        type: str
      gpu_http_proxy:
        description: The proxy for the hosts' downloads, packages and image pulls, as C(http://HOST:PORT).
        type: str
      gpu_no_proxy:
        description: The hosts, domains and ranges that are reached without the proxy.
        type: list
        elements: str
        default: []
      gpu_manage_repositories:
        description: >-
          Whether to add package repositories and mend old ones. If not, the hosts' own must offer every package.
        type: bool
        default: true
      gpu_vault_mirror:
        description: CentOS's vault, used where CentOS 7 still lists its old mirrors.
        type: str
        default: https://vault.centos.org
  # From here on, `make docs` copies the specs in plugins/plugin_utils, so that ansible-doc shows them.
  day2:
    short_description: Further variables of the entry point main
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
        description: Whether C(upgrade_cluster.yml) replaces containerd 1 with 2 even where the release does not need
          that.
        type: bool
        default: false
      gpu_kubeadm_patches:
        description: For C(upgrade_cluster.yml), a folder on each host with your patches, as for kubeadm's C(--patches).
        type: str
      gpu_maintenance:
        description: For C(maintenance.yml), C(out) or C(back). With C(out), C(site.yml) changes nodes in maintenance
          too.
        type: str
        choices:
          - out
          - back
      gpu_maintenance_reason:
        description: Why the node is out. It is noted on the Node, and C(status.yml) shows it.
        type: str
        default: no reason given
      gpu_maintenance_reboot:
        description: Whether C(maintenance.yml) reboots the drained node. It needs O(gpu_allow_reboot) too.
        type: bool
        default: false
      gpu_maintenance_tasks:
        description: A file of your own tasks on the controller, which C(maintenance.yml) runs on each drained node,
          before any reboot. With it, O(gpu_maintenance) is C(back) unless you set it.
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
        description: Whether C(remove_node.yml) takes a control plane in O(gpu_confirm) out of the cluster, and out
          of etcd.
        type: bool
        default: false
      gpu_confirm:
        description: For C(remove_node.yml) and C(reset.yml), the inventory name of every host of the run.
        type: list
        elements: str
        default: []
      gpu_confirm_destroy:
        description: For C(reset.yml) to destroy the cluster, the inventory name of the control plane that created
          it.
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
