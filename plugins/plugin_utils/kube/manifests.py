"""Pieces of Kubernetes objects that several workloads of ours share."""

from collections.abc import Callable, Iterator

from ..model.values import Data

Fetch = Callable[[str], Data | None]  # reads an object by its path

NAMESPACE = "kube-system"
_RBAC = "rbac.authorization.k8s.io"

ADMISSION_GROUP = "admissionregistration.k8s.io"
MUTATING, VALIDATING = "MutatingAdmissionPolicy", "ValidatingAdmissionPolicy"
READ = ["get", "list", "watch"]
NODE_NAME = {"name": "NODE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}
UNPRIVILEGED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
PRIVILEGED = {"privileged": True}
ADMIN = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"], "add": ["SYS_ADMIN"]}}


def resource(api: str, kind: str, name: str, namespace: str | None, **body: object) -> Data:
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api, "kind": kind, "metadata": metadata, **body}


def plural(kind: str) -> str:
    """Planners name objects before there is a server to ask. A test holds this to a real server's discovery."""
    kind = "endpoint" if kind == "Endpoints" else kind.lower()
    return kind[:-1] + "ies" if kind.endswith("y") else kind + ("es" if kind.endswith("s") else "s")


def path_of(item: Data) -> str:
    version, metadata = item["apiVersion"], item["metadata"]
    namespace = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    return f"/{'apis' if '/' in version else 'api'}/{version}{namespace}/{plural(item['kind'])}/{metadata['name']}"


def access(name: str, namespace: str, verbs: dict[str, list[str]]) -> list[Data]:
    """Return a ServiceAccount that may use these verbs on these resources of the core group, and no others."""
    rules = [{"apiGroups": [""], "resources": [kind], "verbs": allowed} for kind, allowed in verbs.items()]
    binding = {
        "roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
    }
    return [
        resource("v1", "ServiceAccount", name, namespace),
        resource(f"{_RBAC}/v1", "ClusterRole", name, None, rules=rules),
        resource(f"{_RBAC}/v1", "ClusterRoleBinding", name, None, **binding),
    ]


def daemon_set(name: str, namespace: str, labels: Data, pod: Data, strategy: str = "OnDelete") -> Data:
    """With OnDelete, a change reaches only the nodes of the run, each in its turn."""
    pod = {**pod, "priorityClassName": "system-node-critical", "tolerations": [{"operator": "Exists"}]}
    spec = {
        "selector": {"matchLabels": labels},
        "updateStrategy": {"type": strategy},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    result = resource("apps/v1", "DaemonSet", name, namespace, spec=spec)
    result["metadata"]["labels"] = labels
    return result


def variables(**values: object) -> list[Data]:
    return [{"name": name, "value": str(value)} for name, value in values.items()]


def host_path(name: str, path: str, kind: str = "DirectoryOrCreate") -> Data:
    return {"name": name, "hostPath": {"path": path, "type": kind}}


def mounts(**paths: str) -> list[Data]:
    return [{"name": name, "mountPath": path} for name, path in paths.items()]


def daemon_set_path(daemon_set: Data) -> str:
    return path_of({**daemon_set, "apiVersion": "apps/v1", "kind": "DaemonSet"})


def without_label(label: str) -> Data:
    return {"key": label, "operator": "DoesNotExist"}


def images_in(item: object) -> Iterator[str]:
    """Name the images of an object's containers, wherever its kind keeps them."""
    for key, value in item.items() if isinstance(item, dict) else enumerate(item if isinstance(item, list) else []):
        if key in ("containers", "initContainers"):
            yield from (container["image"] for container in value or [])
        else:
            yield from images_in(value)
