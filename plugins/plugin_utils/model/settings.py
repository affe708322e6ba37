"""The type of a host's settings. `make docs` writes it from the argument specs."""

from typing import Literal, TypedDict

from .values import Data

SettingName = Literal[
    "gpu_allow_display_stop",
    "gpu_allow_drain",
    "gpu_allow_reboot",
    "gpu_alma_vault_mirror",
    "gpu_amd_plugin_image",
    "gpu_burn_in_seconds",
    "gpu_class",
    "gpu_cluster_timeout",
    "gpu_confirm",
    "gpu_confirm_destroy",
    "gpu_confirm_gone",
    "gpu_containerd_cri_options",
    "gpu_containerd_source",
    "gpu_cuda_checksums",
    "gpu_cuda_default",
    "gpu_cuda_installers",
    "gpu_cuda_mirror",
    "gpu_cuda_toolkits",
    "gpu_cuda_version",
    "gpu_delete_emptydir_data",
    "gpu_device_plugin_chart",
    "gpu_device_plugin_chart_version",
    "gpu_device_plugin_image",
    "gpu_device_plugin_method",
    "gpu_device_plugin_values",
    "gpu_docker_mirror",
    "gpu_dra_chart",
    "gpu_dra_image",
    "gpu_dra_values",
    "gpu_dra_version",
    "gpu_drain_timeout",
    "gpu_driver_checksum",
    "gpu_driver_checksums",
    "gpu_driver_extra_args",
    "gpu_driver_fabric_manager",
    "gpu_driver_file",
    "gpu_driver_method",
    "gpu_driver_mirror",
    "gpu_driver_module_type",
    "gpu_driver_packages",
    "gpu_driver_persistence",
    "gpu_driver_rollback",
    "gpu_driver_share_build",
    "gpu_driver_signing_certificate",
    "gpu_driver_signing_key",
    "gpu_driver_state",
    "gpu_driver_stop_services",
    "gpu_driver_takeover",
    "gpu_driver_url",
    "gpu_driver_version",
    "gpu_epel_archive_mirror",
    "gpu_epel_mirror",
    "gpu_expected_cards",
    "gpu_feature_labels",
    "gpu_gpushare_extender_image",
    "gpu_gpushare_inspect",
    "gpu_gpushare_inspect_checksum",
    "gpu_gpushare_inspect_url",
    "gpu_gpushare_plugin_image",
    "gpu_gpushare_unit",
    "gpu_hami_chart",
    "gpu_hami_shares",
    "gpu_hami_values",
    "gpu_hami_version",
    "gpu_health_action",
    "gpu_health_max_sick_percent",
    "gpu_helm_program",
    "gpu_http_proxy",
    "gpu_ignore_cards",
    "gpu_image_registry",
    "gpu_intel_plugin_image",
    "gpu_jobs_timeout",
    "gpu_kubeadm_cluster_config",
    "gpu_kubeadm_control_plane_endpoint",
    "gpu_kubeadm_firewalld",
    "gpu_kubeadm_flannel_cni_image",
    "gpu_kubeadm_flannel_image",
    "gpu_kubeadm_ignore_preflight_errors",
    "gpu_kubeadm_key_url",
    "gpu_kubeadm_kubelet_config",
    "gpu_kubeadm_mirror",
    "gpu_kubeadm_node_address",
    "gpu_kubeadm_patches",
    "gpu_kubeadm_pod_network",
    "gpu_kubeadm_pod_subnet",
    "gpu_kubeadm_proxy_config",
    "gpu_kubeadm_selinux",
    "gpu_kubeadm_service_subnet",
    "gpu_kubeadm_timeout",
    "gpu_kubeadm_version",
    "gpu_kubeconfig",
    "gpu_kubeconfig_context",
    "gpu_kubeconfig_out",
    "gpu_maintenance",
    "gpu_maintenance_reason",
    "gpu_maintenance_reboot",
    "gpu_maintenance_tasks",
    "gpu_manage_repositories",
    "gpu_manager_admission_image",
    "gpu_manager_plugin_image",
    "gpu_max_unavailable",
    "gpu_metrics",
    "gpu_metrics_image",
    "gpu_mig_card_layouts",
    "gpu_mig_layout",
    "gpu_mirror_list_json",
    "gpu_new_class",
    "gpu_no_proxy",
    "gpu_node_labels",
    "gpu_node_taints",
    "gpu_only_as_planned",
    "gpu_present_labels",
    "gpu_proof_image",
    "gpu_proof_timeout",
    "gpu_rdma",
    "gpu_rdma_image",
    "gpu_remove_classes",
    "gpu_remove_control_plane",
    "gpu_replicas",
    "gpu_rocky_vault_mirror",
    "gpu_runtime",
    "gpu_runtime_default",
    "gpu_runtime_replace_default",
    "gpu_scheduler_extenders",
    "gpu_scheduler_remove",
    "gpu_scheduler_timeout",
    "gpu_share_downloads",
    "gpu_status_fail_on_drift",
    "gpu_status_html",
    "gpu_status_json",
    "gpu_status_timeout",
    "gpu_takeover",
    "gpu_toolkit_isolation",
    "gpu_toolkit_mirror",
    "gpu_toolkit_version",
    "gpu_turn_timeout",
    "gpu_upgrade_containerd",
    "gpu_vault_mirror",
    "gpu_volcano_chart",
    "gpu_volcano_memory_factor",
    "gpu_volcano_plugin_image",
    "gpu_volcano_values",
    "gpu_volcano_version",
    "gpu_volcano_vgpu_memory_factor",
    "gpu_volcano_vgpu_plugin_image",
    "gpu_volcano_vgpu_shares",
    "gpu_wait_for_jobs",
]


class Settings(TypedDict, total=False):
    """A host's settings have every key. Those that replace some of them have only those."""

    named: list[SettingName]  # by the user
    gpu_allow_display_stop: bool
    gpu_allow_drain: bool
    gpu_allow_reboot: bool
    gpu_alma_vault_mirror: str
    gpu_amd_plugin_image: str
    gpu_burn_in_seconds: int
    gpu_class: str | None
    gpu_cluster_timeout: int
    gpu_confirm: list[str]
    gpu_confirm_destroy: str | None
    gpu_confirm_gone: list[str]
    gpu_containerd_cri_options: Data
    gpu_containerd_source: Literal["distribution", "docker"] | None
    gpu_cuda_checksums: Data
    gpu_cuda_default: str | None
    gpu_cuda_installers: Data
    gpu_cuda_mirror: str
    gpu_cuda_toolkits: list[str]
    gpu_cuda_version: str | None
    gpu_delete_emptydir_data: bool
    gpu_device_plugin_chart: str
    gpu_device_plugin_chart_version: str
    gpu_device_plugin_image: str
    gpu_device_plugin_method: Literal["manifest", "helm"] | None
    gpu_device_plugin_values: Data
    gpu_docker_mirror: str
    gpu_dra_chart: str
    gpu_dra_image: str
    gpu_dra_values: Data
    gpu_dra_version: str
    gpu_drain_timeout: int
    gpu_driver_checksum: str | None
    gpu_driver_checksums: Data
    gpu_driver_extra_args: list[str]
    gpu_driver_fabric_manager: bool
    gpu_driver_file: str | None
    gpu_driver_method: Literal["runfile", "nvidia", "distribution"] | None
    gpu_driver_mirror: str
    gpu_driver_module_type: Literal["open", "proprietary"] | None
    gpu_driver_packages: list[str]
    gpu_driver_persistence: bool | None
    gpu_driver_rollback: bool
    gpu_driver_share_build: bool
    gpu_driver_signing_certificate: str | None
    gpu_driver_signing_key: str | None
    gpu_driver_state: Literal["present", "absent"]
    gpu_driver_stop_services: list[str]
    gpu_driver_takeover: bool
    gpu_driver_url: str | None
    gpu_driver_version: str | None
    gpu_epel_archive_mirror: str
    gpu_epel_mirror: str
    gpu_expected_cards: int | None
    gpu_feature_labels: bool
    gpu_gpushare_extender_image: str
    gpu_gpushare_inspect: bool
    gpu_gpushare_inspect_checksum: str | None
    gpu_gpushare_inspect_url: str
    gpu_gpushare_plugin_image: str
    gpu_gpushare_unit: Literal["GiB", "MiB"]
    gpu_hami_chart: str
    gpu_hami_shares: int
    gpu_hami_values: Data
    gpu_hami_version: str
    gpu_health_action: Literal["report", "quarantine", "repair"]
    gpu_health_max_sick_percent: int
    gpu_helm_program: str
    gpu_http_proxy: str | None
    gpu_ignore_cards: list[str]
    gpu_image_registry: str | None
    gpu_intel_plugin_image: str
    gpu_jobs_timeout: int
    gpu_kubeadm_cluster_config: Data
    gpu_kubeadm_control_plane_endpoint: str | None
    gpu_kubeadm_firewalld: bool
    gpu_kubeadm_flannel_cni_image: str
    gpu_kubeadm_flannel_image: str
    gpu_kubeadm_ignore_preflight_errors: list[str]
    gpu_kubeadm_key_url: str | None
    gpu_kubeadm_kubelet_config: Data
    gpu_kubeadm_mirror: str
    gpu_kubeadm_node_address: str | None
    gpu_kubeadm_patches: str | None
    gpu_kubeadm_pod_network: Literal["flannel", "none"]
    gpu_kubeadm_pod_subnet: str
    gpu_kubeadm_proxy_config: Data
    gpu_kubeadm_selinux: Literal["permissive", "keep"] | None
    gpu_kubeadm_service_subnet: str
    gpu_kubeadm_timeout: int
    gpu_kubeadm_version: str | None
    gpu_kubeconfig: str | None
    gpu_kubeconfig_context: str | None
    gpu_kubeconfig_out: str | None
    gpu_maintenance: Literal["out", "back"] | None
    gpu_maintenance_reason: str
    gpu_maintenance_reboot: bool
    gpu_maintenance_tasks: str | None
    gpu_manage_repositories: bool
    gpu_manager_admission_image: str
    gpu_manager_plugin_image: str
    gpu_max_unavailable: int
    gpu_metrics: bool | None
    gpu_metrics_image: str
    gpu_mig_card_layouts: Data
    gpu_mig_layout: list[str]
    gpu_mirror_list_json: str | None
    gpu_new_class: str | None
    gpu_no_proxy: list[str]
    gpu_node_labels: Data
    gpu_node_taints: list[Data]
    gpu_only_as_planned: bool
    gpu_present_labels: bool
    gpu_proof_image: str
    gpu_proof_timeout: int
    gpu_rdma: bool | None
    gpu_rdma_image: str
    gpu_remove_classes: list[str]
    gpu_remove_control_plane: bool
    gpu_replicas: int
    gpu_rocky_vault_mirror: str
    gpu_runtime: Literal["containerd", "docker", "cri-o", "none"] | None
    gpu_runtime_default: bool
    gpu_runtime_replace_default: bool
    gpu_scheduler_extenders: list[Data]
    gpu_scheduler_remove: list[str]
    gpu_scheduler_timeout: int
    gpu_share_downloads: bool
    gpu_status_fail_on_drift: bool
    gpu_status_html: str | None
    gpu_status_json: str | None
    gpu_status_timeout: int
    gpu_takeover: bool
    gpu_toolkit_isolation: bool | None
    gpu_toolkit_mirror: str
    gpu_toolkit_version: str | None
    gpu_turn_timeout: int
    gpu_upgrade_containerd: bool
    gpu_vault_mirror: str
    gpu_volcano_chart: str
    gpu_volcano_memory_factor: int
    gpu_volcano_plugin_image: str
    gpu_volcano_values: Data
    gpu_volcano_version: str
    gpu_volcano_vgpu_memory_factor: int
    gpu_volcano_vgpu_plugin_image: str
    gpu_volcano_vgpu_shares: int
    gpu_wait_for_jobs: bool
