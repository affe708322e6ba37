"""Writes the config files for `kubeadm init` and `kubeadm join`."""

import ipaddress

import yaml

from ...kube.manifests import ADMISSION_GROUP as GROUP
from ...kube.manifests import MUTATING, VALIDATING
from ...model.errors import FleetError
from ...model.roles import KubeadmPlan
from ...model.settings import Settings
from ...model.values import Data, dig, merged, numbers

_POLICY_IN_BETA = (34, 35)  # the minor releases that serve MutatingAdmissionPolicy only if told to
_POLICY_SWITCHES = {"feature-gates": MUTATING, "runtime-config": f"{GROUP}/v1beta1"}


def _api(version: str) -> str:
    minor = numbers(version)[1]
    return "kubeadm.k8s.io/" + ("v1beta4" if minor >= 31 else "v1beta3" if minor >= 22 else "v1beta2")


def _registration(plan: KubeadmPlan, address: str | None) -> Data:
    flags = {"node-ip": address, **plan["kubelet_flags"]}
    as_list = _api(plan["version"]).endswith("v1beta4")
    return {
        "name": plan["node"],
        # Always named: kubeadm refuses to choose where two runtimes answer.
        "criSocket": plan["cri_socket"],
        "taints": plan["taints"],
        "kubeletExtraArgs": [{"name": name, "value": value} for name, value in flags.items()] if as_list else flags,
        "ignorePreflightErrors": plan["ignore"],
    }


def cluster_configuration(settings: Settings, version: str) -> Data:
    ours: Data = {
        "kubernetesVersion": "v" + version,
        "imageRepository": settings["gpu_image_registry"] or "registry.k8s.io",
        "networking": {
            "podSubnet": settings["gpu_kubeadm_pod_subnet"],
            "serviceSubnet": settings["gpu_kubeadm_service_subnet"],
        },
    }
    if settings["gpu_kubeadm_control_plane_endpoint"]:
        ours["controlPlaneEndpoint"] = settings["gpu_kubeadm_control_plane_endpoint"]
    config = merged(ours, settings["gpu_kubeadm_cluster_config"])
    flags = _api_server_flags(config) if _api(version).endswith("v1beta4") else []
    if numbers(version)[1] in _POLICY_IN_BETA:
        config = merged(config, {"apiServer": {"extraArgs": _with_mutating_policy(flags)}})
    return config


def _api_server_flags(config: Data) -> list[Data]:
    flags = dig(config, "apiServer", "extraArgs", default=[])
    if not isinstance(flags, list) or not all(isinstance(each, dict) for each in flags):
        raise FleetError(
            "apiServer.extraArgs in gpu_kubeadm_cluster_config is not a list of mappings, as this kubeadm needs.",
            "Write each as {name: FLAG, value: VALUE}.",
        )
    return flags


def _switches(flags: list[Data], name: str) -> dict[str, str]:
    """Read a flag whose value is KEY=VALUE,KEY=VALUE. It may be given several times."""
    pairs = (pair for each in flags if each.get("name") == name for pair in str(each.get("value", "")).split(","))
    return {key.strip(): value.strip().lower() for key, __, value in (pair.partition("=") for pair in pairs)}


def _with_mutating_policy(flags: list[Data]) -> list[Data]:
    """What the user says of either switch stands."""
    flags = list(flags)
    for name, key in _POLICY_SWITCHES.items():
        if key not in _switches(flags, name):
            own = [str(each.get("value", "")) for each in flags if each.get("name") == name]
            flags = [each for each in flags if each.get("name") != name]
            flags.append({"name": name, "value": ",".join(filter(None, [*own, f"{key}=true"]))})
    return flags


def policy_apis(config: Data, version: str) -> dict[str, str]:
    """Return the apiVersion of each kind of admission policy that a cluster made from this config will serve."""
    minor = numbers(version)[1]
    served = {VALIDATING: f"{GROUP}/v1"} if minor >= 30 else {}
    if minor > max(_POLICY_IN_BETA):
        served[MUTATING] = f"{GROUP}/v1"
    elif minor in _POLICY_IN_BETA:
        flags = _api_server_flags(config)
        if all(_switches(flags, name)[key] != "false" for name, key in _POLICY_SWITCHES.items()):
            served[MUTATING] = f"{GROUP}/v1beta1"
    return served


def kubelet_configuration(settings: Settings) -> Data:
    return merged({"cgroupDriver": "systemd"}, settings["gpu_kubeadm_kubelet_config"])


def init(settings: Settings, plan: KubeadmPlan, token: str) -> str:
    api = _api(plan["version"])
    documents = [
        {
            "apiVersion": api,
            "kind": "InitConfiguration",
            "bootstrapTokens": [{"token": token, "ttl": "15m"}],
            "localAPIEndpoint": {"advertiseAddress": plan["address"]},
            "nodeRegistration": _registration(plan, plan["address"]),
        },
        {**cluster_configuration(settings, plan["version"]), "apiVersion": api, "kind": "ClusterConfiguration"},
        {
            **kubelet_configuration(settings),
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
        },
        {
            **settings["gpu_kubeadm_proxy_config"],
            "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
            "kind": "KubeProxyConfiguration",
        },
    ]
    return yaml.safe_dump_all(documents)


def join(plan: KubeadmPlan, address: str, endpoint: tuple[str, int], ca_hashes: list[str], token: str) -> str:
    host, port = endpoint
    bracketed = f"[{ipaddress.ip_address(host)}]" if ":" in host else host
    return yaml.safe_dump(
        {
            "apiVersion": _api(plan["version"]),
            "kind": "JoinConfiguration",
            "discovery": {
                "bootstrapToken": {
                    "apiServerEndpoint": f"{bracketed}:{port}",
                    "token": token,
                    "caCertHashes": ca_hashes,
                }
            },
            "nodeRegistration": _registration(plan, address),
            **({"controlPlane": {"localAPIEndpoint": {"advertiseAddress": address}}} if plan.get("key_source") else {}),
        }
    )
