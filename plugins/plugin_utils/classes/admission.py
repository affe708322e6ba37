"""Admission policies, for the classes whose programs are too old to do without them."""

from collections.abc import Callable

from ..kube import manifests
from ..kube.manifests import ADMISSION_GROUP, MUTATING, NAMESPACE, VALIDATING, Fetch
from ..kube.marks import CLASS_LABEL
from ..model.errors import FleetError
from ..model.values import Data
from . import pod_fields, workloads
from .base import NodeContext, OldImages

ISOLATION, KEEP_SPEC, OLD_FIELDS = "isolation", "keep-spec", "old-fields"
KINDS = {ISOLATION: MUTATING, KEEP_SPEC: MUTATING, OLD_FIELDS: VALIDATING}
VARIABLE = "NVIDIA_VISIBLE_DEVICES"

_NOT_EXEMPT = {"key": "gpufleet/isolation", "operator": "NotIn", "values": ["false"]}
_LIMITS = "container.?resources.?limits.orValue({})"
# Whatever somebody's plugin may answer with that variable. Other makers' don't, and two counts have no plugin.
_CARDS = "gpu|vcuda|^nvidia[.]com/mig-"
_NO_CARDS = "^(amd[.]com/|gpu[.]intel[.]com/|aliyun[.]com/gpu-count$|volcano[.]sh/gpu-number$)"
_ASKS_FOR_A_CARD = (
    f"{_LIMITS}.exists(name, name.matches('{_CARDS}') && !name.matches('{_NO_CARDS}') "
    f"&& string({_LIMITS}[name]) != '0')"
)
# These could take the cards anyway, and Pod Security's baseline forbids them. They are plugins and exporters.
_IS_TRUSTED = (
    "container.?securityContext.?privileged.orValue(false) "
    "|| container.?securityContext.?capabilities.?add.orValue([]).exists(name, name.endsWith('SYS_ADMIN')) "
    "|| container.?volumeMounts.orValue([]).exists(mount, mount.name in variables.kubeletFolders)"
)
_KUBELET_FOLDERS = (
    "object.spec.?volumes.orValue([]).filter(volume, volume.?hostPath.?path.orValue('')"
    ".matches('/(device-plugins|pod-resources)/?$')).map(volume, volume.name)"
)


def _asks_for(resource: str) -> str:
    return f"string({_LIMITS}[?'{resource}'].orValue('0')) != '0'"


def _policy(api: str, node_class: str, purpose: str, rules: dict[str, str], **spec: object) -> list[Data]:
    """`rules` gives the operation for each resource."""
    kind = KINDS[purpose]
    policy, binding = _identities(api, node_class, purpose)
    matches = [
        {"apiGroups": [""], "apiVersions": ["v1"], "resources": [resource], "operations": [operation]}
        for resource, operation in rules.items()
    ]
    exempt = {"namespaceSelector": {"matchExpressions": [_NOT_EXEMPT]}} if purpose == ISOLATION else {}
    spec |= {"matchConstraints": {"resourceRules": matches, **exempt}, "failurePolicy": "Fail"}
    spec |= {"reinvocationPolicy": "IfNeeded"} if kind == MUTATING else {}  # for sidecars that webhooks add
    actions = {"validationActions": ["Deny"]} if kind == VALIDATING else {}
    return [{**policy, "spec": spec}, {**binding, "spec": {"policyName": policy["metadata"]["name"], **actions}}]


def _patches(*expressions: str) -> list[Data]:
    return [{"patchType": "JSONPatch", "jsonPatch": {"expression": each}} for each in expressions]


def _environments(field: str, resource: str) -> list[str]:
    """A container's own value would win over the plugin's, so one that asks for the resource loses it."""
    containers = f"object.spec.?{field}.orValue([])"
    # Ephemeral containers are added to a pod that exists, whose others can't change.
    new = f"(oldObject == null || !oldObject.spec.?{field}.orValue([]).exists(old, old.name == container.name))"
    others = f"container.?env.orValue([]).filter(entry, entry.name != '{VARIABLE}')"
    names_it = f"container.?env.orValue([]).exists(entry, entry.name == '{VARIABLE}')"
    cases = {
        f"!({_ASKS_FOR_A_CARD})": f"{others} + [dyn({{'name': '{VARIABLE}', 'value': 'void'}})]",
        f"{_asks_for(resource)} && {names_it}": others,
    }
    return [
        f"{containers}.transformList(index, container, {new} && !({_IS_TRUSTED}) && {case}, "
        f"JSONPatch{{op: 'add', path: '/spec/{field}/' + string(index) + '/env', value: {value}}})"
        for case, value in cases.items()
    ]


def _isolation(api: str, node_class: str, resource: str) -> list[Data]:
    """A pod's node is not known when it is made, so this takes every pod that could come to the class."""
    selected = f"object.spec.?nodeSelector[?'{CLASS_LABEL}'].orValue('{node_class}')"
    conditions = {
        "not-a-static-pod": "!('system:nodes' in request.userInfo.groups)",
        "not-for-another-class": f"{selected} == '{node_class}'",
    }
    fields = ("containers", "initContainers", "ephemeralContainers")
    return _policy(
        api,
        node_class,
        ISOLATION,
        {"pods": "CREATE", "pods/ephemeralcontainers": "UPDATE"},
        matchConditions=[{"name": name, "expression": each} for name, each in conditions.items()],
        variables=[{"name": "kubeletFolders", "expression": _KUBELET_FOLDERS}],
        mutations=_patches(*(each for field in fields for each in _environments(field, resource))),
    )


def _keep_spec(api: str, node_class: str, old: OldImages) -> list[Data]:
    """Those programs mean to change only annotations."""
    users = [f"system:serviceaccount:{NAMESPACE}:{name}" for name in old.workloads]
    return _policy(
        api,
        node_class,
        KEEP_SPEC,
        {"pods": "UPDATE"},
        matchConditions=[{"name": "from-the-old-programs", "expression": f"request.userInfo.username in {users}"}],
        mutations=_patches("[JSONPatch{op: 'replace', path: '/spec', value: oldObject.spec}]"),
    )


def _old_fields(api: str, node_class: str, old: OldImages) -> list[Data]:
    text = (
        f" is newer than the published images of {node_class}, which could never start this pod. Leave it out, or "
        "ask the administrator of the cluster to serve MutatingAdmissionPolicy."
    )
    validations = [
        {"expression": f"size({keys}) == 0", "messageExpression": f"'{name}' + string({keys}[0]) + '{text}'"}
        for name, keys in pod_fields.unknown_in_cel(old.fields).items()
    ]
    asks = f"object.spec.containers.exists(container, {_asks_for(old.resource)})"
    conditions = [{"name": "asks-for-the-resource", "expression": asks}]
    return _policy(api, node_class, OLD_FIELDS, {"pods": "CREATE"}, matchConditions=conditions, validations=validations)


def _identities(api: str, node_class: str, purpose: str) -> list[Data]:
    kinds = (KINDS[purpose], f"{KINDS[purpose]}Binding")
    return [manifests.resource(api, kind, workloads.name_of(node_class, purpose), None) for kind in kinds]


def is_deployed(fetch: Fetch, api: str, node_class: str, purpose: str) -> bool:
    return bool(api) and all(fetch(manifests.path_of(each)) for each in _identities(api, node_class, purpose))


def every_object(policy_api: Callable[[str], str], node_class: str) -> list[Data]:
    """Name all that the class may have in a cluster."""
    served = {purpose: api for purpose, kind in KINDS.items() if (api := policy_api(kind))}
    return [each for purpose, api in served.items() for each in _identities(api, node_class, purpose)]


def policies(context: NodeContext, node_class: str, old: OldImages) -> tuple[list[Data], list[Data]]:
    """Return the objects that the class needs in this cluster, and those that it must not have."""
    wanted: list[Data] = []
    if api := context.policy_api(MUTATING):
        wanted += _keep_spec(api, node_class, old)
        wanted += _isolation(api, node_class, old.resource) if context.settings["gpu_toolkit_isolation"] else []
    elif (api := context.policy_api(VALIDATING)) and any(
        old.is_published(context.image(key, name)) for name, key in old.workloads.items()
    ):
        wanted += _old_fields(api, node_class, old)
    paths = set(map(manifests.path_of, wanted))
    return wanted, [
        each for each in every_object(context.policy_api, node_class) if manifests.path_of(each) not in paths
    ]


def misfits(context: NodeContext, node_class: str) -> list[FleetError]:
    if not context.settings["gpu_toolkit_isolation"] or context.policy_api(MUTATING):
        return []
    found = (
        f"On a {node_class} node, any container that sets {VARIABLE}, as CUDA images do, would get every card. Only a "
        f"{MUTATING} can prevent that, and this cluster ({context.kubernetes}) does not serve that API."
    )
    remedy = (
        f"Kubernetes does from 1.36. On 1.34 and 1.35, give each kube-apiserver --feature-gates={MUTATING}=true and "
        f"--runtime-config={ADMISSION_GROUP}/v1beta1=true. Or use a class that needs neither, such as hami. "
        "Or accept it, with gpu_toolkit_isolation=false for the hosts of this class."
    )
    return [FleetError(found, remedy)]
