"""Both of a control plane's files, for every shape in which they are found."""

import json

import pytest
import yaml
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.scheduler_policy.patch import MANIFEST, patch, record
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.errors import FleetError

from tests.unit.layers.scheduler_policy import scheduler_shapes as shapes
from tests.unit.layers.scheduler_policy.scheduler_shapes import (
    ADMISSION,
    BARE,
    CONFIG,
    CORE,
    GPUSHARE,
    MEMORY,
    POLICY,
    STOCK,
    TLS,
    manifest,
)

OLD_POLICY = manifest(f"--policy-config-file={POLICY}", mount=(POLICY, POLICY), version="1.22.4")
IN_USE = manifest(f"--config={CONFIG}", mount=(CONFIG, CONFIG))


def patched(text=STOCK, others=None, extenders=(GPUSHARE,), remove=(), **more):
    files = {path: {"text": content} for path, content in {MANIFEST: text, **(others or {})}.items()}
    return patch(files, "1.34.3", list(extenders), list(remove), **more)


def again(done, **more):
    return patched(done.manifest.text, {done.config.path: done.config.text}, **more)


def assert_settled(done, **more):
    second = again(done, **more)
    assert (second.config.changes, second.manifest.changes) == ([], [])
    assert (second.config.text, second.manifest.text) == (done.config.text, done.manifest.text)
    assert (second.flag, second.mounts) == (done.flag, done.mounts)


def load(text):
    return yaml.load(text, yaml.CSafeLoader)


def container(done):
    return load(done.manifest.text)["spec"]["containers"][-1]


def comments(text):
    return [line.partition("#")[2] for line in text.splitlines() if "#" in line]


@pytest.mark.parametrize(("text", "inside", "on_host"), shapes.MANIFESTS.values(), ids=shapes.MANIFESTS)
def test_manifest_shapes(text, inside, on_host):
    done = patched(text)
    ours = container(done)
    assert (done.flag, done.config.path, done.version) == (f"--config={inside}", on_host, "1.34.3")
    words = ours.get("args", ours["command"])
    assert done.flag == words[-1] or words[-2:] == ["--config", inside]
    assert len(ours["volumeMounts"]) == 2
    assert [(mount["mountPath"], mount["hostPath"]) for mount in done.mounts] == [(inside, on_host)]
    assert done.health_url == "https://127.0.0.1:10259/livez"
    assert comments(done.manifest.text) == comments(text)
    assert_settled(done)


def test_stock_manifest_only_gains_lines():
    done = patched()
    lines = iter(done.manifest.text.splitlines())
    assert all(line in lines for line in STOCK.splitlines())
    assert load(done.manifest.text)["spec"]["volumes"][-1]["hostPath"] == {"path": CONFIG, "type": "File"}


@pytest.mark.parametrize("name", shapes.CONFIGS)
def test_config_shapes(name):
    text = shapes.CONFIGS[name]
    done = patched(IN_USE, {CONFIG: text})
    before, after = load(text) or {}, load(done.config.text)
    assert after["clientConnection"] == {"kubeconfig": "/etc/kubernetes/scheduler.conf"}
    assert after["extenders"][-1]["urlPrefix"] == GPUSHARE["urlPrefix"]
    assert after["extenders"][:-1] == [entry for entry in before.get("extenders") or [] if "weight" in entry]
    assert after.get("profiles") == before.get("profiles")
    assert comments(done.config.text) == comments(text)
    assert (done.config.text == text) == (not done.manifest.changes) == (name == "finished")
    if "json" in name:
        assert json.loads(done.config.text) == after
    assert_settled(done)


@pytest.mark.parametrize("text", shapes.POLICIES.values(), ids=shapes.POLICIES)
def test_policy_in_use_is_followed_in_its_own_spelling(text):
    done = patched(OLD_POLICY, {POLICY: text}, [ADMISSION])
    entry = load(done.config.text)["extenders"][-1]
    assert (done.flag, entry["enableHttps"], entry["httpTimeout"]) == (f"--policy-config-file={POLICY}", True, 90e9)
    assert "before upgrading to 1.23" in done.config.notes[0]
    assert_settled(done, extenders=[ADMISSION])


@pytest.mark.parametrize(
    ("version", "api"),
    [
        ("1.15.0", ""),
        ("1.18.8", ""),
        ("1.19.0", "v1beta1"),
        ("1.22.4", "v1beta2"),
        ("1.24.3", "v1beta3"),
        ("1.25.3-eks.1", "v1"),
    ],
)
def test_the_image_decides_the_format(version, api):
    done = patched(manifest(version=version))
    assert load(done.config.text)["apiVersion"] == (f"kubescheduler.config.k8s.io/{api}" if api else "v1")
    assert (done.config.path, done.version) == (CONFIG if api else POLICY, version.partition("-")[0])
    assert "but the cluster is 1.34.3" in done.manifest.notes[0]


def test_a_version_that_has_gone_is_moved_on_only_if_no_setting_can_suffer():
    old = shapes.FINISHED.replace("/v1\n", "/v1beta2\n")
    assert patched(IN_USE, {CONFIG: old}).config.text == shapes.FINISHED
    assert patched(IN_USE.replace("1.34.3", "1.27.0"), {CONFIG: old}).config.text == old
    with pytest.raises(FleetError, match=r"v1beta2, which kube-scheduler 1\.34 does not read"):
        patched(IN_USE, {CONFIG: old + "\n" + shapes.PROFILES})


def test_alpha_configs():
    text = manifest("--config=/c/a.yaml", version="1.18.8", mount=("/c", "/srv"))
    alpha = BARE.replace("/v1\n", "/v1alpha1\n")
    with pytest.raises(FleetError, match="algorithmSource"):
        patched(text, {"/srv/a.yaml": alpha})
    done = patched(text, {"/srv/a.yaml": alpha + "algorithmSource: {policy: {file: {path: /c/p.json}}}\n"})
    assert (done.config.path, done.flag, len(done.mounts)) == ("/srv/p.json", "--config=/c/a.yaml", 2)
    assert json.loads(done.config.text)["kind"] == "Policy"
    assert "enableHttps: true" in patched(text, {"/srv/a.yaml": alpha.replace("ha1", "ha2")}, [ADMISSION]).config.text


def test_flags_that_config_overrides_move_into_it():
    config = load(patched(manifest("--profiling=false", "--kube-api-qps", "'200'", "--scheduler-name=a")).config.text)
    assert (config["enableProfiling"], config["clientConnection"]["qps"]) == (False, 200)
    assert config["profiles"] == [{"schedulerName": "a"}]


@pytest.mark.parametrize(
    ("version", "flags", "url"),
    [("1.16.0", [], "http://127.0.0.1:10251/healthz"), ("1.30.0", ["--secure-port=1"], "https://127.0.0.1:1/healthz")],
)
def test_health_url_without_a_probe(version, flags, url):
    assert patched(manifest(*flags, version=version).replace("httpGet", "tcpSocket")).health_url == url


def test_tls_files_are_mounted_and_go_with_their_extender():
    done = patched(extenders=[GPUSHARE, ADMISSION])
    assert [mount["mountPath"] for mount in container(done)["volumeMounts"][1:]] == [CONFIG, *TLS.values()]
    removed = again(done, extenders=[], remove=[CORE])
    assert removed.config.text == patched().config.text
    assert load(removed.manifest.text)["spec"] == load(patched().manifest.text)["spec"]


def test_a_new_address_drops_the_old_ones_tls_and_keeps_other_settings():
    plain = {"urlPrefix": "http://10.96.0.2/scheduler", "managedResources": [{"name": CORE}]}
    done = again(patched(extenders=[ADMISSION]), extenders=[plain])
    assert load(done.config.text)["extenders"] == [{**plain, "filterVerb": "predicates", "httpTimeout": "1m30s"}]


def test_unscoped_entry_is_scoped_if_ours_and_reported_if_not():
    text = (
        BARE + f"extenders:\n- urlPrefix: http://other\n- urlPrefix: {GPUSHARE['urlPrefix']}/\n  enableHttps: false\n"
    )
    done = patched(IN_USE, {CONFIG: text})
    other, ours = load(done.config.text)["extenders"]
    assert (other, ours["managedResources"]) == ({"urlPrefix": "http://other"}, GPUSHARE["managedResources"])
    assert "enableHttps" not in ours
    assert "http://other has no managedResources" in done.config.notes[0]


def test_every_restart_changes_the_manifest():
    first = patched()
    second = again(first, restart="a")
    assert first.manifest.text != second.manifest.text != again(second, restart="a").manifest.text
    reverted = patched(first.manifest.text, {CONFIG: ""})
    assert (reverted.config.text, reverted.manifest.changes) == (first.config.text, ["restart the scheduler"])
    assert reverted.manifest.text != first.manifest.text


def test_nothing_to_do_adds_nothing():
    for done in (patched(extenders=[], remove=[MEMORY]), patch({}, "1.34.3", [], [MEMORY])):
        assert (done.flag, done.mounts, done.config.changes, done.manifest.changes) == ("", [], [], [])
        assert record("as it is", done) == "as it is"


def test_seed_is_used_only_for_a_missing_file_that_it_suits():
    seed = BARE + shapes.STORAGE + shapes.PROFILES
    assert patched(IN_USE, seed=seed, extenders=[]).config.text == seed
    assert "profiles" in patched(seed=seed).config.text
    assert "profiles" not in patched(IN_USE, {CONFIG: BARE}, seed=seed).config.text
    policy = shapes.POLICIES["own predicates"]
    assert "PodFitsResources" in patched(manifest(version="1.20.3"), seed=policy).config.text
    assert "PodFitsResources" not in patched(seed=policy).config.text


@pytest.mark.parametrize(
    ("text", "others", "cause"),
    [
        (shapes.SHELL, {}, "through a shell"),
        (STOCK, {MANIFEST + ".bak": STOCK}, r"yaml\.bak defines the same pod"),
        (STOCK, {MANIFEST + "~": STOCK + "status: {}\n"}, "defines the same pod"),
        ("", {}, r"(?s)There is no .*kind: KubeSchedulerConfiguration.*gpushare-scheduler"),
        (BARE, {}, "does not define a Pod"),
        (OLD_POLICY.replace("1.22.4", "1.23.6"), {}, r"--policy-config-file, with which kube-scheduler 1\.23"),
        (manifest("--policy-configmap=a", version="1.18.8"), {}, "from a ConfigMap"),
        (manifest("--config=mine.yaml"), {}, "not a plain absolute path"),
        (manifest("--config=/baked.yaml"), {}, "no mount holds that file"),
        (IN_USE.replace(f"hostPath:\n      path: {CONFIG}", "emptyDir:\n      a: b"), {}, "not a plain hostPath"),
        (IN_USE, {CONFIG: shapes.OTHER_BINDER}, "only one extender may bind"),
        (IN_USE, {CONFIG: shapes.POLICIES["bare"]}, "holds no KubeSchedulerConfiguration"),
        (IN_USE, {CONFIG: BARE + "extenders: {}\n"}, "extenders is not a list"),
        (IN_USE, {CONFIG: BARE.replace("/v1\n", "/v9\n")}, "of a known apiVersion"),
        (IN_USE, {CONFIG: BARE + "  a: b: c\n"}, "scheduler-config.yaml is not valid YAML.*line 5"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_refusals(text, others, cause):
    with pytest.raises(FleetError, match=cause):
        patched(text, others)


def test_other_files_beside_the_manifest_are_no_twins():
    others = {f"{MANIFEST}.2": STOCK.replace("\n  name: kube-scheduler", "\n  name: second")}
    assert patched(STOCK, {**others, "/etc/kubernetes/manifests/.kube-scheduler.yaml": STOCK}) == patched()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"managedResources": []}, "has no managedResources"),
        ({"managedResources": [MEMORY]}, "is not a mapping"),
        ({"managedResources": [{"name": "cpu"}]}, "not of the form"),
        ({"managedResources": [{"name": MEMORY}] * 2}, "named twice"),
        ({"urlPrefix": "10.0.0.1:80"}, "no urlPrefix"),
        ({"urlPrefix": "http://a:port"}, "no urlPrefix"),
        ({"filter_verb": "a"}, "filter_verb, which is not supported"),
        ({"ignorable": "false"}, "wrong type"),
        ({"prioritizeVerb": "a"}, "weight above 0"),
        ({"httpTimeout": "soon"}, "not a duration"),
        ({"tlsConfig": {"caFile": "ca.crt"}}, "relative path"),
    ],
)
def test_bad_extenders(fields, cause):
    with pytest.raises(FleetError, match=cause):
        patched(extenders=[{**GPUSHARE, **fields}])


def test_tls_file_hidden_by_another_mount_is_refused():
    with pytest.raises(FleetError, match="is the host's /srv/proxy"):
        patched(manifest(mount=("/etc/kubernetes/pki", "/srv")), extenders=[ADMISSION])


def cluster(api, scheduler):
    return f"apiVersion: kubeadm.k8s.io/{api}\nkind: ClusterConfiguration\n{scheduler}\nclusterName: a # ours\n"


@pytest.mark.parametrize(
    ("api", "scheduler", "expected"),
    [
        ("v1beta2", "scheduler: {}", {"config": CONFIG}),
        ("v1beta3", "scheduler:\n  extraArgs:\n    v: '2'\n    policy-config-file: /a", {"v": "2", "config": CONFIG}),
        ("v1beta4", "", [{"name": "config", "value": CONFIG}]),
        ("v1beta4", "scheduler:\n  extraArgs:\n  - {name: config, value: /a}", [{"name": "config", "value": CONFIG}]),
    ],
)
def test_record(api, scheduler, expected):
    done = patched(extenders=[ADMISSION])
    text = record(cluster(api, scheduler), done)
    assert load(text)["scheduler"] == {"extraArgs": expected, "extraVolumes": done.mounts}
    assert record(text, done) == text
    assert comments(text) == [" ours"]
    assert load(record(text, patched()))["scheduler"]["extraVolumes"] == done.mounts[:1]


def test_record_adds_no_mount_that_a_folder_covers():
    volume = "{name: all, hostPath: /etc/kubernetes/, mountPath: /etc/kubernetes}"
    text = cluster("v1beta3", f"scheduler:\n  extraArgs: {{config: {CONFIG}}}\n  extraVolumes: [{volume}]")
    assert record(text, patched(extenders=[ADMISSION])) == text


def test_the_users_own_extender_keeps_its_tls_mount_through_kubeadm():
    text = manifest(f"--config={CONFIG}", mount=("/etc/kubernetes", "/srv"))
    config = BARE + shapes.STORAGE + "    tlsConfig: {caFile: /etc/kubernetes/a.crt, certFile: /in/the/image}\n"
    done = patched(text, {"/srv/scheduler-config.yaml": config})
    assert [mount["hostPath"] for mount in done.mounts] == ["/srv/scheduler-config.yaml", "/srv/a.crt"]
