"""The fields of a pod that old programs know. One that writes a pod back drops the rest, which the API refuses.

Each table lists the known fields of the structures that Kubernetes has added to since, by their path in the pod's
spec. `[]` marks a list, and `|` stands between names that are alike.
"""

import itertools
from collections.abc import Iterator

from ..model.values import Data

Fields = dict[str, str]

_CONTAINER = "containers[]|initContainers[]"
_PROBE = f"{_CONTAINER}.livenessProbe|readinessProbe|startupProbe"
_AFFINITY = "affinity.podAffinity|podAntiAffinity"
_TERM = "labelSelector namespaces topologyKey"

KUBERNETES_1_11: Fields = {
    # The API server restores preemptionPolicy, and schedulingGates are gone before a pod is placed.
    "": "activeDeadlineSeconds affinity automountServiceAccountToken containers dnsConfig dnsPolicy hostAliases "
    "hostIPC hostNetwork hostPID hostname imagePullSecrets initContainers nodeName nodeSelector priority "
    "priorityClassName readinessGates restartPolicy schedulerName securityContext serviceAccount serviceAccountName "
    "shareProcessNamespace subdomain terminationGracePeriodSeconds tolerations volumes "
    "preemptionPolicy schedulingGates",
    "securityContext": "fsGroup runAsGroup runAsNonRoot runAsUser seLinuxOptions supplementalGroups sysctls",
    "volumes[]": "awsElasticBlockStore azureDisk azureFile cephfs cinder configMap downwardAPI emptyDir fc flexVolume "
    "flocker gcePersistentDisk gitRepo glusterfs hostPath iscsi name nfs persistentVolumeClaim photonPersistentDisk "
    "portworxVolume projected quobyte rbd scaleIO secret storageos vsphereVolume",
    "volumes[].projected.sources[]": "configMap downwardAPI secret serviceAccountToken",
    _CONTAINER: "args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe "
    "resources securityContext stdin stdinOnce terminationMessagePath terminationMessagePolicy tty volumeDevices "
    "volumeMounts workingDir",
    f"{_CONTAINER}.env[].valueFrom": "configMapKeyRef fieldRef resourceFieldRef secretKeyRef",
    f"{_CONTAINER}.lifecycle": "postStart preStop",
    f"{_CONTAINER}.lifecycle.postStart|preStop": "exec httpGet tcpSocket",
    f"{_CONTAINER}.resources": "limits requests",
    f"{_CONTAINER}.securityContext": "allowPrivilegeEscalation capabilities privileged readOnlyRootFilesystem "
    "runAsGroup runAsNonRoot runAsUser seLinuxOptions",
    f"{_CONTAINER}.volumeMounts[]": "mountPath mountPropagation name readOnly subPath",
    _PROBE: "exec failureThreshold httpGet initialDelaySeconds periodSeconds successThreshold tcpSocket timeoutSeconds",
    f"{_AFFINITY}.requiredDuringSchedulingIgnoredDuringExecution[]": _TERM,
    f"{_AFFINITY}.preferredDuringSchedulingIgnoredDuringExecution[].podAffinityTerm": _TERM,
}
_GAINED_BY_1_18: Fields = {
    "": "enableServiceLinks ephemeralContainers overhead runtimeClassName topologySpreadConstraints",
    "securityContext": "fsGroupChangePolicy windowsOptions",
    "topologySpreadConstraints[]": "labelSelector maxSkew topologyKey whenUnsatisfiable",
    "volumes[]": "csi",
    _CONTAINER: "startupProbe",
    f"{_CONTAINER}.securityContext": "procMount windowsOptions",
    f"{_CONTAINER}.volumeMounts[]": "subPathExpr",
}
KUBERNETES_1_18: Fields = {
    path: f"{KUBERNETES_1_11.get(path, '')} {_GAINED_BY_1_18.get(path, '')}"
    for path in {**KUBERNETES_1_11, **_GAINED_BY_1_18}
}

# A field that is dropped does no harm while it has the value that the API server then gives it again.
_DEFAULT = "enableServiceLinks"


def _structures(fields: Fields) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    for pattern, known in fields.items():
        for path in itertools.product(*(step.split("|") for step in pattern.split(".") if step)):
            yield path, known.split()


def _name(path: tuple[str, ...]) -> str:
    return ".".join(("spec", *path)).replace("[]", "") + "."


def unknown(pod: Data, fields: Fields) -> list[str]:
    """Name the pod's fields that such a program would drop."""
    found = []
    for path, known in _structures(fields):
        items = [pod["spec"]]
        for step in path:
            values = [item[step.removesuffix("[]")] for item in items if step.removesuffix("[]") in item]
            items = list(itertools.chain(*values)) if step.endswith("[]") else values
        pairs = (pair for item in items for pair in item.items())
        found += [_name(path) + key for key, value in pairs if key not in known and (key, value) != (_DEFAULT, True)]
    return list(dict.fromkeys(found))


def _first_unknown(item: str, path: tuple[str, ...], test: str) -> str:
    """Write CEL for a list that holds the first key that passes `test`, or nothing. It can't flatten lists."""
    if not path:
        return f"dyn({item}).filter(key, {test})"
    inner = f"{item}.{path[0].removesuffix('[]')}"
    if not path[0].endswith("[]"):
        return f"(has({inner}) ? {_first_unknown(inner, path[1:], test)} : [])"
    each = f"item{len(path)}"
    lists = f"{inner}.map({each}, {_first_unknown(each, path[1:], test)})"
    return f"(has({inner}) ? {lists}.filter(keys, size(keys) > 0).map(keys, keys[0]) : [])"


def unknown_in_cel(fields: Fields) -> dict[str, str]:
    """Return the same test for an admission policy: by each structure's name, an expression for its unknown keys."""
    harmless = f" && !(key == '{_DEFAULT}' && object.spec.{_DEFAULT})"
    return {
        _name(path): _first_unknown("object.spec", path, f"!(key in {known})" + harmless * (not path))
        for path, known in _structures(fields)
    }
