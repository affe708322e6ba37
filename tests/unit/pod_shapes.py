"""Pods as people write them, each with the field that the types of Kubernetes 1.11 and 1.18 lack, if they do."""

PROBE = {"httpGet": {"port": 80}}
CLAIM = {"spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}
SPREAD = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"}
TERM = {"topologyKey": "zone", "labelSelector": {}, "namespaceSelector": {}}
AWAY = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": TERM}]}
MOUNT = {"name": "data", "mountPath": "/data"}
SCRATCH = {"volumes": [{"name": "data", "emptyDir": {}}]}

# What the spec has, what its container has, the field, and whether 1.18 lacks it too.
SHAPES = {
    "plain": ({}, {}, None, False),
    "ordinary": (
        {**SCRATCH, "securityContext": {"runAsNonRoot": True}, "enableServiceLinks": True},
        {"volumeMounts": [MOUNT], "livenessProbe": PROBE, "env": [{"name": "A", "value": "1"}]},
        None,
        False,
    ),
    "no service links": ({"enableServiceLinks": False}, {}, "spec.enableServiceLinks", False),
    "runtime class": ({"runtimeClassName": "nvidia"}, {}, "spec.runtimeClassName", False),
    "startup probe": ({}, {"startupProbe": PROBE}, "spec.containers.startupProbe", False),
    "spread": ({"topologySpreadConstraints": [SPREAD]}, {}, "spec.topologySpreadConstraints", False),
    "group policy": (
        {"securityContext": {"fsGroupChangePolicy": "Always"}},
        {},
        "spec.securityContext.fsGroupChangePolicy",
        False,
    ),
    "sub-path": (
        SCRATCH,
        {"volumeMounts": [{**MOUNT, "subPathExpr": "a"}]},
        "spec.containers.volumeMounts.subPathExpr",
        False,
    ),
    "inline CSI": ({"volumes": [{"name": "data", "csi": {"driver": "a.example"}}]}, {}, "spec.volumes.csi", False),
    "seccomp": (
        {"securityContext": {"seccompProfile": {"type": "RuntimeDefault"}}},
        {},
        "spec.securityContext.seccompProfile",
        True,
    ),
    "container's seccomp": (
        {},
        {"securityContext": {"seccompProfile": {"type": "RuntimeDefault"}}},
        "spec.containers.securityContext.seccompProfile",
        True,
    ),
    "ephemeral volume": (
        {"volumes": [{"name": "data", "ephemeral": {"volumeClaimTemplate": CLAIM}}]},
        {},
        "spec.volumes.ephemeral",
        True,
    ),
    "gRPC probe": ({}, {"readinessProbe": {"grpc": {"port": 80}}}, "spec.containers.readinessProbe.grpc", True),
    "sidecar": (
        {"initContainers": [{"name": "side", "image": "a", "restartPolicy": "Always"}]},
        {},
        "spec.initContainers.restartPolicy",
        True,
    ),
    "sleep": (
        {},
        {"lifecycle": {"preStop": {"sleep": {"seconds": 1}}}},
        "spec.containers.lifecycle.preStop.sleep",
        True,
    ),
    "os": ({"os": {"name": "linux"}}, {}, "spec.os", True),
    "anti-affinity": (
        {"affinity": {"podAntiAffinity": AWAY}},
        {},
        "spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution.podAffinityTerm"
        ".namespaceSelector",
        True,
    ),
}


def pod(shape, resource):
    spec, container = SHAPES[shape][:2]
    main = {"name": "job", "image": "a", "resources": {"limits": {resource: "1"} if resource else {}}, **container}
    metadata = {"generateName": "job-", "name": "", "namespace": "default"}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [main], **spec}}


def dropped(shape, node_class):
    field, by_both = SHAPES[shape][2:]
    return field if by_both or node_class == "gpushare" else None
