"""HAMi's webhook, and the extender of its own kube-scheduler."""

import base64
import json
import ssl
from functools import partial
from pathlib import Path

import yaml

from lab.standins.cluster import api, extender, objects, process, vgpu
from lab.standins.cluster.api import Object

FLAGS: process.Defaults = dict.fromkeys(
    ("http_bind", "cert_file", "key_file", "scheduler-name", "device-config-file"), ""
)


def _webhook(config: Object, scheduler: str, review: Object) -> tuple[int, Object]:
    """Take each pod that asks for a device of any maker in the config."""
    pod, patch = review["request"]["object"], []
    wanted = any(objects.pod_limit(pod, maker["resourceCountName"]) for maker in config.values())
    if wanted and pod["spec"]["schedulerName"] == "default-scheduler":
        patch.append({"op": "replace", "path": "/spec/schedulerName", "value": scheduler})
    response = {"uid": review["request"]["uid"], "allowed": True}
    response |= {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(patch).encode()).decode()}
    return 200, {"apiVersion": review["apiversion"], "kind": "AdmissionReview", "response": response}


def _filter(names: vgpu.Dialect, request: Object) -> tuple[int, Object]:
    pods, failed = api.items("pods"), {}
    for node in filter(lambda node: objects.name(node) in request["nodenames"], api.items("nodes")):
        outcome = vgpu.choose(request["pod"], node, pods, names)
        if isinstance(outcome, dict):
            api.annotate(request["pod"], outcome)
            return 200, {"NodeNames": [objects.name(node)]}
        failed[objects.name(node)] = outcome
    return 200, {"NodeNames": [], "FailedNodes": failed}


def main(words: list[str]) -> None:
    """Serve both over TLS. kube-scheduler binds the pods itself."""
    process.exit_on_sigterm()
    flags = process.given(words, FLAGS, pflag=True)
    config = yaml.safe_load(Path(flags["device-config-file"]).read_text())
    for kind in ("nodes", "pods"):
        api.wait_for_informer(kind)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(flags["cert_file"], flags["key_file"])
    verbs: dict[str, extender.Verb] = {
        "/webhook": partial(_webhook, config, flags["scheduler-name"]),
        "/filter": partial(_filter, vgpu.hami(config["nvidia"])),
    }
    host, __, port = flags["http_bind"].rpartition(":")
    extender.serve(host, int(port), {"/readyz": "ok"}, verbs, tls)
