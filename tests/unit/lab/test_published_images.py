"""The stand-ins for gpushare's and Volcano's published images, against a fake API server."""

import copy
import io
import json
import signal
import sys
from importlib import import_module
from unittest.mock import MagicMock

import pytest

from lab.standins import nvml
from lab.standins.cluster import api, gpushare_extender, old_types
from lab.standins.cluster.gpushare_extender import COUNT, MEMORY, PREFIX

# Only the images have gRPC, and no test here serves it.
sys.modules.setdefault("grpc", MagicMock())
kubelet = import_module("lab.standins.cluster.kubelet")
gpushare_plugin = import_module("lab.standins.cluster.gpushare_plugin")
volcano_plugin = import_module("lab.standins.cluster.volcano_plugin")

CARDS = [{"minor": minor, "uuid": f"GPU-{minor}", "memory": 7982} for minor in (0, 1)]
SECCOMP = {"securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}}
STARTUP = {"startupProbe": {"exec": {"command": ["true"]}}}
ASSUMED = {f"{PREFIX}IDX": "1", f"{PREFIX}ASSIGNED": "false", f"{PREFIX}ASSUME_TIME": "1"}
BINDING = {"podname": "p", "podnamespace": "d", "poduid": "u", "node": "n"}
POD = "namespaces/d/pods/p"


def pod(resource=MEMORY, annotations=None, **container):
    metadata = {"name": "p", "namespace": "d", "uid": "u", "resourceVersion": "7", "annotations": annotations or {}}
    containers = [{"name": "c", "resources": {"limits": {resource: "2"}}, **container}]
    return {"metadata": metadata, "spec": {"containers": containers}, "status": {"phase": "Pending"}}


def volcano_pod(index="1", **container):
    return pod(volcano_plugin.MEMORY, {volcano_plugin.INDEX: index}, **container)


class Server:
    """Has one node and one pod, whose spec can't be changed."""

    def __init__(self):
        self.pod, self.writes, self.refused = pod(), [], {}
        self.capacity = {MEMORY: "14", COUNT: "2"}

    def call(self, method, path, body=None):
        if method != "GET":
            self.writes.append((method, path))
        if code := self.refused.get(method):
            raise api.ApiError("refused", code)
        if method == "PUT":
            if body["spec"] != self.pod["spec"]:
                raise api.ApiError("pod updates may not change fields", 422)
            self.pod = body
        node = {"metadata": {"name": "n"}, "status": {"capacity": self.capacity}}
        found = copy.deepcopy(node if path.startswith("nodes") else self.pod)
        return {"items": [found]} if "?" in path else found


@pytest.fixture
def server(monkeypatch):
    fake = Server()
    monkeypatch.setattr(api, "call", fake.call)
    return fake


@pytest.fixture
def account(monkeypatch, tmp_path):
    (tmp_path / "token").write_text("first")
    monkeypatch.setattr(api, "ACCOUNT", tmp_path)
    monkeypatch.setattr(api, "_kept_token", None)
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "1")
    api.connect.cache_clear()
    yield tmp_path
    api.connect.cache_clear()


@pytest.fixture
def start(monkeypatch, tmp_path, account):
    """Return a function that runs a plugin's main, and returns what it offers to the kubelet."""
    (tmp_path / "view.json").write_text(json.dumps({"cards": CARDS}))
    served = []
    monkeypatch.setattr(nvml, "INJECTED", tmp_path / "view.json")
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)
    monkeypatch.setattr(kubelet, "FOLDER", tmp_path)
    monkeypatch.setattr(kubelet, "hold", lambda cards: None)
    monkeypatch.setattr(kubelet, "serve", served.append)
    monkeypatch.setenv("NODE_NAME", "n")

    def run(module, *words):
        assert module.main(list(words)) is None
        return served.pop()

    return run


def granted(plugin):
    return plugin.allocate([["a", "b"]])[0].variables


def nested(path):
    """Return an object that has only that path, in which [] marks a list."""
    value = "x"
    for step in reversed(path.split(".")):
        value = {step.removesuffix("[]"): [value] if step.endswith("[]") else value}
    return value


@pytest.mark.parametrize(
    ("path", "since"),
    [
        ("nodeSelector.anything", 11),
        ("containers[].resources.limits.anything", 11),
        ("volumes[].projected.sources[].serviceAccountToken.expirationSeconds", 11),
        ("volumes[].projected.sources[].downwardAPI.items[].fieldRef.fieldPath", 11),
        ("enableServiceLinks", 18),
        ("runtimeClassName", 18),
        ("securityContext.fsGroupChangePolicy", 18),
        ("containers[].startupProbe.httpGet.port", 18),
        ("initContainers[].volumeMounts[].subPathExpr", 18),
        ("volumes[].csi.driver", 18),
        ("topologySpreadConstraints[].maxSkew", 18),
        ("hostUsers", 34),
        ("securityContext.seccompProfile.type", 34),
        ("initContainers[].restartPolicy", 34),
        ("containers[].readinessProbe.grpc.port", 34),
        ("containers[].lifecycle.preStop.sleep.seconds", 34),
        ("containers[].env[].valueFrom.fileKeyRef.key", 34),
        ("ephemeralContainers[].securityContext.appArmorProfile.type", 34),
        ("volumes[].projected.sources[].clusterTrustBundle.path", 34),
        ("topologySpreadConstraints[].minDomains", 34),
        ("affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[].namespaceSelector", 34),
        ("containers[].notInventedYet", 99),
    ],
)
def test_a_field_survives_only_types_that_have_it(path, since):
    original = {"metadata": {}, "spec": nested(path)}
    for minor, types in ((11, old_types.V1_11), (18, old_types.V1_18)):
        assert (old_types.rewritten(original, {}, types)["spec"] == nested(path)) is (since <= minor)
    assert original == {"metadata": {}, "spec": nested(path)}


@pytest.mark.parametrize("types", [old_types.V1_11, old_types.V1_18])
def test_every_struct_is_both_named_and_listed(types):
    named = {field.partition(":")[2] for fields in types.values() for field in fields.split()}
    assert named - {""} == set(types) - {"Pod"}


@pytest.mark.parametrize(("module", "sent"), [(gpushare_plugin, "first"), (volcano_plugin, "second")])
def test_only_gpushare_misses_a_renewed_token(start, account, monkeypatch, module, sent):
    def echo(request, **_):
        return io.StringIO(json.dumps(request.headers))

    monkeypatch.setattr("urllib.request.urlopen", echo)
    start(module)
    (account / "token").write_text("second")
    assert api.call("GET", "nodes/n")["Authorization"] == f"Bearer {sent}"


@pytest.mark.parametrize("module", [gpushare_plugin, gpushare_extender])
def test_gpushare_ends_without_a_token(start, account, module):
    (account / "token").unlink()
    with pytest.raises(SystemExit, match="in-cluster"):
        start(module)


def test_the_extender_writes_the_pod_back_and_binds_it(server):
    assert gpushare_extender.verbs()["/gpushare-scheduler/bind"](BINDING) == (200, {"Error": ""})
    assert server.writes == [("PUT", POD), ("POST", f"{POD}/binding")]
    assert server.pod["metadata"]["resourceVersion"] == "7"
    assert server.pod["metadata"]["annotations"][f"{PREFIX}DEV"] == "7"


@pytest.mark.parametrize(("container", "refused"), [(STARTUP, {}), (SECCOMP, {}), ({}, {"PUT": 409})])
def test_the_extender_gives_up_after_one_refused_write(server, container, refused):
    server.pod, server.refused = pod(**container), refused
    with pytest.raises(api.ApiError):
        gpushare_extender.verbs()["/gpushare-scheduler/bind"](BINDING)
    assert server.writes == [("PUT", POD)]


def test_the_extender_keeps_a_nodes_first_size_until_it_restarts(server):
    def fits(verbs):
        return verbs["/gpushare-scheduler/filter"]({"pod": pod(), "nodenames": ["n"]})[1]["NodeNames"] == ["n"]

    running = gpushare_extender.verbs()
    for capacity, fitted in (({}, False), ({MEMORY: "2"}, False), ({MEMORY: "2", COUNT: "1"}, True)):
        server.capacity = capacity
        assert fits(running) is fitted
    server.capacity = {MEMORY: "1", COUNT: "1"}
    assert fits(running)
    assert not fits(gpushare_extender.verbs())


@pytest.mark.parametrize(("words", "size"), [([], 7), (["--memory-unit=MiB"], 7982), (["--memory-unit=Mi"], 7)])
def test_gpushare_offers_its_unit_and_grants_a_card_by_uuid(start, server, words, size):
    server.pod = pod(annotations=ASSUMED)
    plugin = start(gpushare_plugin, "-logtostderr", "--v=5", *words)
    assert len(plugin.devices) == 2 * size
    assert granted(plugin)["NVIDIA_VISIBLE_DEVICES"] == "GPU-1"
    assert server.pod["metadata"]["annotations"][f"{PREFIX}ASSIGNED"] == "true"


@pytest.mark.parametrize(("container", "refused"), [(STARTUP, {}), ({}, {"PUT": 409})])
def test_gpushare_admits_a_pod_that_it_cannot_mark_with_no_card(start, server, container, refused):
    server.pod, server.refused = pod(annotations=ASSUMED, **container), refused
    variables = granted(start(gpushare_plugin))
    assert (variables["NVIDIA_VISIBLE_DEVICES"], variables[f"{PREFIX}IDX"]) == ("no-gpu-has-2MiB-to-run", "-1")
    assert server.writes == [("PUT", POD)]


@pytest.mark.parametrize(("count", "writes"), [("2", []), ("0", [("PATCH", "nodes/n/status")])])
def test_gpushare_tries_once_to_publish_a_count_that_differs(start, server, count, writes):
    server.capacity, server.refused = {COUNT: count}, {"PATCH": 403}
    start(gpushare_plugin).prepare()
    assert server.writes == writes


@pytest.mark.parametrize(
    ("module", "word"),
    [
        (gpushare_plugin, "--query-kubelet"),
        (gpushare_plugin, "--token=t"),
        (volcano_plugin, "--gpu-memory-factor=10"),
        (volcano_plugin, "--gpu-strategy=share"),
        (volcano_plugin, "--v=4"),
    ],
)
def test_a_flag_that_the_published_program_lacks_is_fatal(start, module, word):
    with pytest.raises(SystemExit, match="not defined"):
        start(module, word)


def test_published_volcano_ignores_the_factor_and_writes_the_pod_back(start, server, monkeypatch):
    monkeypatch.setenv("GPU_MEMORY_FACTOR", "10")
    server.pod = volcano_pod(**STARTUP)
    plugin = start(volcano_plugin)
    assert len(plugin.devices) == 2 * 7982
    assert granted(plugin) == {"NVIDIA_VISIBLE_DEVICES": "1", "VOLCANO_GPU_ALLOCATED": "2", "VOLCANO_GPU_TOTAL": "7982"}
    assert server.writes == [("PUT", POD)]


@pytest.mark.parametrize(
    ("waiting", "message"),
    [(volcano_pod(**SECCOMP), "failed to update pod annotation"), (volcano_pod("0,1"), "failed to find gpu id")],
)
def test_published_volcano_fails_the_admission(start, server, waiting, message):
    server.pod = waiting
    with pytest.raises(kubelet.RefusalError, match=message):
        granted(start(volcano_plugin))


def test_published_volcano_waits_for_a_stale_socket_to_go(start, monkeypatch, capsys):
    stale = kubelet.FOLDER / volcano_plugin.SOCKET
    stale.touch()
    monkeypatch.setattr("time.sleep", lambda seconds: stale.unlink())
    start(volcano_plugin)
    assert "address already in use" in capsys.readouterr().err


def test_an_own_build_of_volcano_has_the_factor_and_patches(start, server, monkeypatch):
    monkeypatch.setenv("LAB_VOLCANO_PLUGIN", "own")
    monkeypatch.setenv("GPU_MEMORY_FACTOR", "10")
    server.pod = volcano_pod(**SECCOMP)
    plugin = start(volcano_plugin)
    assert len(plugin.devices) == 2 * 798
    assert granted(plugin)["VOLCANO_GPU_ALLOCATED"] == "20"
    assert server.writes == [("PATCH", POD)]
