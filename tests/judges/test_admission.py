"""What a real API server makes of our admission policies, and of the flags that a new cluster gets."""

import contextlib
import time
from dataclasses import replace
from functools import partial

import pytest
from ansible_collections.gpufleet.k8s.plugins.plugin_utils import classes
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.classes import pod_fields, workloads
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster import objects
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.cluster.api import ApiError
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.kube import manifests, snapshot
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.device_plugin import node_context
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.kubeadm import config as kubeadm

from lab import layout
from lab.standins.cluster import old_types
from tests.judges import api_server
from tests.judges.test_kube_scheduler import program
from tests.unit import pod_shapes
from tests.unit.clusters import cluster
from tests.unit.hosts import serving, settings_of

PODS = "/api/v1/namespaces/default/pods"
VARIABLE = "NVIDIA_VISIBLE_DEVICES"
RESOURCES = {"gpushare": "aliyun.com/gpu-mem", "volcano": "volcano.sh/gpu-memory"}
TYPES = {"gpushare": old_types.V1_11, "volcano": old_types.V1_18}
ACCOUNTS = {"gpushare": ["gpufleet-gpushare", "gpufleet-gpushare-extender"], "volcano": ["gpufleet-volcano"]}
USERS = {name: [f"system:serviceaccount:kube-system:{each}" for each in its] for name, its in ACCOUNTS.items()}
ALL = {"name": VARIABLE, "value": "all"}


def deploy(client, node_class):
    host = serving(variables={"gpu_class": node_class, "gpu_toolkit_isolation": True})
    site = replace(node_context.describe(host, cluster()), policy_api=partial(snapshot.policy_api, client.get))
    wanted = classes.ALL[node_class].plugin(site).objects
    objects.apply(client, wanted)
    assert objects.apply(client, wanted) == []


@contextlib.contextmanager
def server(folder, version, flags):
    users = ["admin", *USERS["gpushare"], *USERS["volcano"]]
    with api_server.running(folder, program(version, "kube-apiserver"), flags, users) as connect:
        with connect("admin") as client:
            account = manifests.resource("v1", "ServiceAccount", "default", "default")
            objects.apply(client, [account, workloads.runtime_class(version)])
        yield connect


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def refusal(call, *arguments, **query):
    try:
        call(*arguments, **query)
    except ApiError as error:
        return str(error)
    return ""


def write_back(connect, user, pod, node_class):
    with connect(user) as client:
        path = f"{PODS}/{pod['metadata']['name']}"
        return refusal(
            client.call, "PUT", path, old_types.rewritten(client.get(path), {user[-5:]: "1"}, TYPES[node_class])
        )


@pytest.fixture(scope="module")
def mutating(tmp_path_factory):
    """With the flags of a cluster that we create."""
    config = kubeadm.cluster_configuration(settings_of(), layout.KUBERNETES)
    flags = [f"--{each['name']}={each['value']}" for each in config["apiServer"]["extraArgs"]]
    with server(tmp_path_factory.mktemp("mutating"), layout.KUBERNETES, flags) as connect:
        with connect("admin") as client:
            for kind, api in kubeadm.policy_apis(config, layout.KUBERNETES).items():
                assert snapshot.policy_api(client.get, kind) == api
            for name in RESOURCES:
                deploy(client, name)
        last = {"env": [ALL], "resources": {"limits": {RESOURCES["volcano"]: "1"}}}
        until(lambda: values(connect, last) == [])
        yield connect


def values(connect, container, field="containers", **spec):
    pod = pod_shapes.pod("plain", None)
    pod["spec"] |= {field: [{"name": "judged", "image": "a", **container}], **spec}
    with connect("admin") as client:
        admitted = client.call("POST", PODS, pod, dryRun="All")["spec"][field][0]
    assert [each for each in admitted.get("env", []) if each["name"] != VARIABLE] == [
        each for each in container.get("env", []) if each["name"] != VARIABLE
    ]
    return [each["value"] for each in admitted.get("env", []) if each["name"] == VARIABLE]


def asking(resource, amount="1", **more):
    return {"resources": {"limits": {resource: amount}}, **more}


OTHERS = [
    {"name": "A", "value": "1"},
    {"name": "B", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "spec.nodeName"}}},
]


@pytest.mark.parametrize("field", ["containers", "initContainers"])
@pytest.mark.parametrize(
    ("container", "expected"),
    [
        ({}, ["void"]),
        ({"env": [ALL, *OTHERS, ALL]}, ["void"]),
        ({"envFrom": [{"configMapRef": {"name": "a"}}]}, ["void"]),
        (asking("cpu"), ["void"]),
        (asking("nvidia.com/gpu", "0"), ["void"]),
        (asking("aliyun.com/gpu-mem", "0", env=[ALL]), ["void"]),
        (asking("nvidia.com/hostdev"), ["void"]),
        (asking("gpu.intel.com/i915"), ["void"]),
        (asking("aliyun.com/gpu-count"), ["void"]),
        (asking("volcano.sh/gpu-number"), ["void"]),
        (asking("aliyun.com/gpu-mem"), []),
        (asking("aliyun.com/gpu-mem", env=[*OTHERS, ALL]), []),
        (asking("volcano.sh/gpu-memory", "2k", env=[ALL]), []),
        (asking("nvidia.com/gpu"), []),
        (asking("nvidia.com/mig-1g.5gb"), []),
        (asking("tencent.com/vcuda-core"), []),
        ({"securityContext": {"privileged": True}, "env": [ALL]}, ["all"]),
        ({"securityContext": {"capabilities": {"add": ["SYS_ADMIN"]}}}, []),
        ({"securityContext": {"capabilities": {"add": ["NET_ADMIN"]}}}, ["void"]),
    ],
)
def test_only_a_plugin_names_a_containers_cards(mutating, field, container, expected):
    assert values(mutating, container, field) == expected


@pytest.mark.parametrize(("path", "expected"), [("/data/kubelet/device-plugins", []), ("/data", ["void"])])
def test_a_device_plugin_keeps_its_cards(mutating, path, expected):
    volumes = [{"name": "it", "hostPath": {"path": path}}]
    assert values(mutating, {"volumeMounts": [{"name": "it", "mountPath": "/it"}]}, volumes=volumes) == expected


def test_a_pod_for_another_class_and_a_namespace_that_is_exempt_are_left_alone(mutating):
    for node_class, expected in (("exclusive", ["all"]), ("gpushare", ["void"]), ("volcano", ["void"])):
        assert values(mutating, {"env": [ALL]}, nodeSelector={"gpufleet/class": node_class}) == expected
    with mutating("admin") as client:
        for value, expected in (("false", ["all"]), (None, ["void"])):
            patch = {"metadata": {"labels": {"gpufleet/isolation": value}}}
            client.call("PATCH", "/api/v1/namespaces/default", patch, "application/merge-patch+json")
            until(lambda expected=expected: values(mutating, {"env": [ALL]}) == expected)


def test_a_huge_pod_stays_within_what_a_policy_may_cost(mutating):
    """Past that, the API server would refuse the pod."""
    env = [{"name": f"V{number}", "value": "1"} for number in range(1000)]
    others = [{"name": f"c{number}", "image": "a", "env": env} for number in range(25)]
    assert values(mutating, {"env": env}, "initContainers", containers=others) == ["void"]


def test_debug_containers_get_no_card(mutating):
    with mutating("admin") as client:
        path = f"{PODS}/{client.call('POST', PODS, pod_shapes.pod('plain', RESOURCES['gpushare']))['metadata']['name']}"
        for name in ("first", "second"):
            patch = {"spec": {"ephemeralContainers": [{"name": name, "image": "a", "env": [ALL]}]}}
            pod = client.call("PATCH", f"{path}/ephemeralcontainers", patch, "application/strategic-merge-patch+json")
    assert [each["env"] for each in pod["spec"]["ephemeralContainers"]] == [[{**ALL, "value": "void"}]] * 2


@pytest.mark.parametrize("node_class", RESOURCES)
@pytest.mark.parametrize("shape", pod_shapes.SHAPES)
def test_the_old_programs_writes_are_mended_and_nobody_elses(mutating, node_class, shape):
    with mutating("admin") as client:
        pod = client.call("POST", PODS, pod_shapes.pod(shape, RESOURCES[node_class]))
    field = pod_shapes.dropped(shape, node_class)
    assert pod_fields.unknown(pod, classes.ALL[node_class].old_images.fields) == ([field] if field else [])
    assert bool(write_back(mutating, "admin", pod, node_class)) == bool(field)
    for user in USERS[node_class]:
        assert write_back(mutating, user, pod, node_class) == ""
        with mutating("admin") as client:
            after = client.get(f"{PODS}/{pod['metadata']['name']}")
        assert (after["spec"], after["metadata"]["annotations"][user[-5:]]) == (pod["spec"], "1")


@pytest.fixture(scope="module", params=[pytest.param("1.30.3", marks=pytest.mark.long), layout.KUBERNETES])
def validating(request, tmp_path_factory):
    with server(tmp_path_factory.mktemp("validating"), request.param, []) as connect, connect("admin") as client:
        assert snapshot.policy_api(client.get, manifests.MUTATING) == ""
        for name in RESOURCES:
            deploy(client, name)
        until(lambda: refusal(client.call, "POST", PODS, pod_shapes.pod("os", RESOURCES["volcano"]), dryRun="All"))
        yield client


@pytest.mark.parametrize("shape", pod_shapes.SHAPES)
def test_without_the_mutating_policy_a_pod_that_could_not_start_is_refused_by_its_field(validating, shape):
    for node_class, resource in RESOURCES.items():
        said = refusal(validating.call, "POST", PODS, pod_shapes.pod(shape, resource), dryRun="All")
        field = pod_shapes.dropped(shape, node_class)
        assert f"{field} is newer than the published images of {node_class}" in said if field else said == ""
    assert refusal(validating.call, "POST", PODS, pod_shapes.pod(shape, "nvidia.com/gpu"), dryRun="All") == ""
