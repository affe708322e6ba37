"""What is left of a pod once a program has read it into the Go types of an old Kubernetes."""

from typing import Any

from lab.standins.cluster.api import Object

# Each struct's fields. "field:Struct" leads to another row, for one value or a list of them. A field without a struct
# is kept whole: Kubernetes has added nothing below it, or it is in the status, which an update of a pod ignores.
Types = dict[str, str]

V1_11: Types = {
    "Pod": "apiVersion kind metadata:Metadata spec:Spec status:Status",
    "Metadata": """name generateName namespace selfLink uid resourceVersion generation creationTimestamp
        deletionTimestamp deletionGracePeriodSeconds labels annotations ownerReferences finalizers clusterName""",
    "Status": """phase conditions message reason nominatedNodeName hostIP podIP startTime initContainerStatuses
        containerStatuses qosClass""",
    "Spec": """volumes:Volume initContainers:Container containers:Container restartPolicy terminationGracePeriodSeconds
        activeDeadlineSeconds dnsPolicy nodeSelector serviceAccountName serviceAccount automountServiceAccountToken
        nodeName hostNetwork hostPID hostIPC shareProcessNamespace securityContext:PodSecurity imagePullSecrets
        hostname subdomain affinity:Affinity schedulerName tolerations hostAliases priorityClassName priority dnsConfig
        readinessGates""",
    "PodSecurity": "seLinuxOptions runAsUser runAsGroup runAsNonRoot supplementalGroups fsGroup sysctls",
    "Affinity": "nodeAffinity podAffinity:PodAffinity podAntiAffinity:PodAffinity",
    "PodAffinity": """requiredDuringSchedulingIgnoredDuringExecution:Term
        preferredDuringSchedulingIgnoredDuringExecution:WeightedTerm""",
    "WeightedTerm": "weight podAffinityTerm:Term",
    "Term": "labelSelector namespaces topologyKey",
    "Container": """name image command args workingDir ports envFrom env:Variable resources:Resources volumeMounts:Mount
        volumeDevices livenessProbe:Probe readinessProbe:Probe lifecycle:Lifecycle terminationMessagePath
        terminationMessagePolicy imagePullPolicy securityContext:Security stdin stdinOnce tty""",
    "Variable": "name value valueFrom:VariableSource",
    "VariableSource": "fieldRef resourceFieldRef configMapKeyRef secretKeyRef",
    "Resources": "limits requests",
    "Mount": "name readOnly mountPath subPath mountPropagation",
    "Probe": """exec httpGet:HttpGet tcpSocket initialDelaySeconds timeoutSeconds periodSeconds successThreshold
        failureThreshold""",
    "Lifecycle": "postStart:Handler preStop:Handler",
    "Handler": "exec httpGet:HttpGet tcpSocket",
    "HttpGet": "path port host scheme httpHeaders",
    "Security": """capabilities privileged seLinuxOptions runAsUser runAsGroup runAsNonRoot readOnlyRootFilesystem
        allowPrivilegeEscalation""",
    "Volume": """name hostPath emptyDir:EmptyDir gcePersistentDisk awsElasticBlockStore gitRepo secret:Secret nfs iscsi
        glusterfs persistentVolumeClaim rbd flexVolume cinder cephfs flocker downwardAPI:Downward fc azureFile
        configMap:ConfigMap vsphereVolume quobyte:Quobyte azureDisk photonPersistentDisk projected:Projected
        portworxVolume scaleIO storageos""",
    "EmptyDir": "medium sizeLimit",
    "Secret": "secretName items:Key defaultMode optional",
    "ConfigMap": "name items:Key defaultMode optional",
    "Key": "key path mode",
    "Downward": "items:DownwardFile defaultMode",
    "DownwardFile": "path fieldRef resourceFieldRef mode",
    "Quobyte": "registry volume readOnly user group",
    "Projected": "sources:Projection defaultMode",
    "Projection": "secret:ProjectedKeys configMap:ProjectedKeys downwardAPI:ProjectedFiles serviceAccountToken:Token",
    "ProjectedKeys": "name items:Key optional",
    "ProjectedFiles": "items:DownwardFile",
    "Token": "audience expirationSeconds path",
}
_GAINED_BY_1_18: Types = {
    "Metadata": "managedFields",
    "Status": "podIPs ephemeralContainerStatuses",
    "Spec": """ephemeralContainers:EphemeralContainer runtimeClassName enableServiceLinks preemptionPolicy overhead
        topologySpreadConstraints:Spread""",
    "PodSecurity": "windowsOptions:Windows fsGroupChangePolicy",
    "Container": "startupProbe:Probe",
    "Mount": "subPathExpr",
    "Security": "windowsOptions:Windows procMount",
    "Volume": "csi",
    "Quobyte": "tenant",
}
V1_18: Types = {
    **{struct: f"{fields} {_GAINED_BY_1_18.get(struct, '')}" for struct, fields in V1_11.items()},
    "EphemeralContainer": f"{V1_11['Container']} {_GAINED_BY_1_18['Container']} targetContainerName",
    "Spread": "maxSkew topologyKey whenUnsatisfiable labelSelector",
    "Windows": "gmsaCredentialSpecName gmsaCredentialSpec runAsUserName",
}


def _pruned(value: Any, struct: str, types: Types) -> Any:
    if not struct or value is None:
        return value
    if isinstance(value, list):
        return [_pruned(item, struct, types) for item in value]
    known = dict(field.partition(":")[::2] for field in types[struct].split())
    return {name: _pruned(inner, known[name], types) for name, inner in value.items() if name in known}


def rewritten(pod: Object, annotations: dict[str, str], types: Types) -> Object:
    """Return the pod that such a program writes back after adding annotations."""
    kept = _pruned(pod, "Pod", types)
    kept["metadata"]["annotations"] = {**(kept["metadata"].get("annotations") or {}), **annotations}
    return {"apiVersion": "v1", "kind": "Pod", **kept}
