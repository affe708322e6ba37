"""kube-scheduler's manifests and configs as they are found on control planes."""

import json

import yaml

CONFIG, POLICY = "/etc/kubernetes/scheduler-config.yaml", "/etc/kubernetes/scheduler-policy.json"
MEMORY, CORE = "aliyun.com/gpu-mem", "tencent.com/vcuda-core"
GPUSHARE = {
    "urlPrefix": "http://10.96.0.50:12345/gpushare-scheduler",
    "filterVerb": "filter",
    "bindVerb": "bind",
    "enableHTTPS": False,
    "nodeCacheCapable": True,
    "managedResources": [{"name": MEMORY, "ignoredByScheduler": False}],
    "ignorable": False,
}
TLS = {name: f"/etc/kubernetes/pki/proxy.{name[:-4]}" for name in ("caFile", "certFile", "keyFile")}
ADMISSION = {
    "urlPrefix": "https://10.0.0.1:6443/api/v1/namespaces/kube-system/services/admission:3456/proxy/scheduler",
    "filterVerb": "predicates",
    "enableHTTPS": True,
    "tlsConfig": TLS,
    "httpTimeout": "1m30s",
    "managedResources": [{"name": CORE}],
}

STOCK = """\
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: null
  labels:
    component: kube-scheduler
    tier: control-plane
  name: kube-scheduler
  namespace: kube-system
spec:
  containers:
  - command:
    - kube-scheduler
    - --bind-address=127.0.0.1
    - --kubeconfig=/etc/kubernetes/scheduler.conf
    - --leader-elect=true
    image: registry.k8s.io/kube-scheduler:v1.34.3
    livenessProbe:
      httpGet:
        host: 127.0.0.1
        path: /livez
        port: probe-port
        scheme: HTTPS
    name: kube-scheduler
    ports:
    - containerPort: 10259
      name: probe-port
    volumeMounts:
    - mountPath: /etc/kubernetes/scheduler.conf
      name: kubeconfig
      readOnly: true
  hostNetwork: true
  volumes:
  - hostPath:
      path: /etc/kubernetes/scheduler.conf
      type: FileOrCreate
    name: kubeconfig
status: {}
"""


def manifest(*words, version="1.34.3", mount=None, extra="", kind="File"):
    """The stock manifest with more command words, and a mount given as (in the container, on the host)."""
    text = STOCK.replace("1.34.3", version).replace("    image:", "".join(f"    - {w}\n" for w in words) + "    image:")
    if mount:
        text = text.replace("  hostNetwork", f"    - mountPath: {mount[0]}\n      name: mine\n{extra}  hostNetwork")
        text = text.replace(
            "status:", f"  - hostPath:\n      path: {mount[1]}\n      type: {kind}\n    name: mine\nstatus:"
        )
    return text


def configured(*words):
    return manifest(*words, mount=("/config", "/srv/scheduler"), kind="Directory")


_COMMAND = STOCK[STOCK.index("  - command:") : STOCK.index("    image:")]
_INLINE = "  - command: [kube-scheduler, '--kubeconfig=/etc/kubernetes/scheduler.conf']  # inline\n"
_THEIRS = ("/config/mine.yml", "/srv/scheduler/mine.yml")
SHELL = STOCK.replace(_COMMAND, "  - command:\n    - /bin/sh\n    - -c\n    - exec kube-scheduler --v=2 2>&1\n")

# The text, then the config's path in the container and on the host.
MANIFESTS = {
    "stock": (STOCK, CONFIG, CONFIG),
    "flags in args": (STOCK.replace("    - kube-scheduler\n", "    - kube-scheduler\n    args:\n"), CONFIG, CONFIG),
    "inline command": (STOCK.replace(_COMMAND, _INLINE), CONFIG, CONFIG),
    "other container name": (STOCK.replace("    name: kube-scheduler", "    name: main"), CONFIG, CONFIG),
    "sidecar": (STOCK.replace("  containers:\n", "  containers:\n  - {name: logs, image: a}\n"), CONFIG, CONFIG),
    "comments": (
        f"# caf\u00e9 \U0001f600\n{STOCK}# end".replace("=true\n", "=true # why\n    # - --config=/old\n"),
        CONFIG,
        CONFIG,
    ),
    "windows": ("\ufeff---\n" + STOCK.replace("\n", "\r\n"), CONFIG, CONFIG),
    "json": (json.dumps(yaml.safe_load(STOCK), indent=2), CONFIG, CONFIG),
    "digest only": (STOCK.replace(":v1.34.3", "@sha256:" + "1" * 64), CONFIG, CONFIG),
    "whole folder": (manifest(mount=("/etc/kubernetes/", "/etc/kubernetes/"), kind="Directory"), CONFIG, CONFIG),
    "folder from elsewhere": (manifest(mount=("/etc/kubernetes", "/srv/k")), CONFIG, "/srv/k/scheduler-config.yaml"),
    "FileOrCreate": (manifest(f"--config={CONFIG}", mount=(CONFIG, CONFIG), kind="FileOrCreate"), CONFIG, CONFIG),
    "own config": (configured("--config=/config/mine.yml"), *_THEIRS),
    "split flag": (configured("--config", "/config/mine.yml"), *_THEIRS),
    "quoted flag": (configured('"--config=/config/mine.yml"'), *_THEIRS),
    "quotes in the flag": (configured('--config="/config/mine.yml"'), *_THEIRS),
    "space in the flag": (configured("--config /config/mine.yml"), *_THEIRS),
    "repeated flag": (configured("--config=/config/old.yml", "--config=/config/mine.yml"), *_THEIRS),
    "renamed file": (manifest("--config=/c.yaml", mount=("/c.yaml", "/srv/my file")), "/c.yaml", "/srv/my file"),
    "subPath": (manifest("--config=/c", mount=("/c", "/srv"), extra="      subPath: s.yml\n"), "/c", "/srv/s.yml"),
}

HEAD = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
BARE = HEAD + "clientConnection:\n  kubeconfig: /etc/kubernetes/scheduler.conf\n"
STORAGE = """\
extenders:
  # volumes
  - urlPrefix: "http://10.96.0.9:23000/scheduler"
    filterVerb: predicates
    prioritizeVerb: priorities
    weight: 10 # tuned
    ignorable: true
"""
PROFILES = """\
leaderElection:
  leaderElect: true
profiles:
- schedulerName: default-scheduler
  pluginConfig:
  - name: InterPodAffinity
    args: {hardPodAffinityWeight: 5}
"""
FINISHED = f"""\
---
{BARE}extenders:
- urlPrefix: "{GPUSHARE["urlPrefix"]}"
  filterVerb: 'filter'
  bindVerb: bind
  nodeCacheCapable: yes
  managedResources: [{{name: {MEMORY}}}]"""
OTHER_BINDER = BARE + STORAGE + "    bindVerb: bind\n"

CONFIGS = {
    "missing": "",
    "only comments": "# ours\n",
    "no clientConnection": HEAD,
    "empty clientConnection": HEAD + "clientConnection:\n",
    "no final newline": BARE.rstrip(),
    "empty list": BARE + "extenders: []  # none yet\n",
    "null list": HEAD + "extenders:\n" + BARE.removeprefix(HEAD),
    "profiles and storage": BARE + STORAGE + PROFILES,
    "json": json.dumps(yaml.safe_load(BARE + STORAGE + PROFILES), indent="\t") + "\n",
    "json on a line": json.dumps(yaml.safe_load(BARE)),
    "finished": FINISHED,
    "loopback NodePort": FINISHED.replace("10.96.0.50:12345", "127.0.0.1:32766"),
}
POLICIES = {
    "missing": "",
    "bare": '{"kind": "Policy", "apiVersion": "v1"}',
    "own predicates": json.dumps(
        {"kind": "Policy", "apiVersion": "v1", "predicates": [{"name": "PodFitsResources"}]}, indent=4
    ),
    "yaml": "kind: Policy\napiVersion: v1\n" + STORAGE,
}
