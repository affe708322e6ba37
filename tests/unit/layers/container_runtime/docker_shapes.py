"""Docker's daemon.json as it is found on hosts."""

import json

PATH = "/etc/docker/daemon.json"
BINARY = "/usr/bin/nvidia-container-runtime"
SECRET = "hunter2"
SETTINGS = {
    "data-root": "/srv/docker",
    "exec-opts": ["native.cgroupdriver=systemd"],
    "log-opts": {"max-size": "100m"},
    "default-ulimits": {"nofile": {"Name": "nofile", "Hard": 64000, "Soft": 64000}},
    "proxies": {"https-proxy": f"http://me:{SECRET}@proxy.example:3128"},
    "labels": ["site=Zürich"],
}
USUAL = json.dumps(SETTINGS, indent=2, ensure_ascii=False) + "\n"


def with_nvidia(**entry):
    return json.dumps({"runtimes": {"nvidia": entry}}, indent=4)


MERGED = {
    "missing": "",
    "whitespace": " \n\t\n",
    "empty object": "{}",
    "bom": "\ufeff" + USUAL,
    "one line": json.dumps(SETTINGS),
    "two spaces": USUAL,
    "four spaces": json.dumps(SETTINGS, indent=4),
    "tabs": json.dumps(SETTINGS, indent="\t"),
    "crlf": USUAL.replace("\n", "\r\n"),
    "bare path": with_nvidia(path="nvidia-container-runtime", runtimeArgs=[]),
    "absolute path": with_nvidia(path=BINARY),
    "args of nvidia-ctk": with_nvidia(path="nvidia-container-runtime", args=[]),
    "wrapper": with_nvidia(path="/opt/wrap", runtimeArgs=["--debug"]),
    "operator": with_nvidia(path="/usr/local/nvidia/toolkit/nvidia-container-runtime"),
    "nvidia without a path": with_nvidia(runtimeArgs=[]),
    "null runtimes": '{"runtimes": null}',
    "other runtimes": '{"default-runtime": "runc", "runtimes": {"kata": {"path": "/usr/bin/kata-runtime"}}}',
    "default without its runtime": '{"default-runtime": "nvidia"}',
}

# Merged but not repaired: the cause is what dockerd says of them.
LEFT_TO_DOCKERD = {
    "boolean as a string": ('{"live-restore": "true"}', "cannot unmarshal string.*live-restore"),
    "unknown key": ('{"managed-by": "ansible"}', "don't match any configuration option: managed-by"),
    "old graph key": ('{"graph": "/srv/docker"}', "graph"),
}

ANOTHER_DEFAULT = '{"default-runtime": "kata", "runtimes": {"kata": {"path": "/usr/bin/kata-runtime"}}}'
REFUSED = {
    "utf-16": (USUAL.encode("utf-16").decode(errors="surrogateescape"), "not UTF-8"),
    "trailing comma": (f'{{\n  "a": "{SECRET}",\n}}', "trailing comma.*line 2, column 17"),
    "missing comma": (f'{{\n  "a": "{SECRET}"\n  "b": 1\n}}', "missing comma.*line 3, column 3"),
    "two objects": ('{"debug": true}\n{"debug": false}', "second object.*line 2, column 1"),
    "stray brace": ('{"debug": true},\n"ipv6": true}', "stray }.*line 1, column 16"),
    "cut short": ('{"debug": true', "ends too early"),
    "open string": (f'{{"a": "{SECRET}}}', "unterminated string.*line 1"),
    "markup": ("<!DOCTYPE html>\n<html>", "markup.*line 1, column 1"),
    "line comment": (f'{{\n  // {SECRET}\n  "debug": true\n}}', "comment.*line 2, column 3"),
    "hash comment": ("# mine\n{}", "comment.*line 1, column 1"),
    "duplicate key": (f'{{"a": "{SECRET}",\n"a": 1}}', 'duplicate key "a".*line 2'),
    "curly quotes": ("{\u201cdebug\u201d: true}", "curly quote.*line 1, column 2"),
    "single quotes": ("{'debug': true}", "single quote"),
    "no-break space": ('{\u00a0"debug": true}', "space that is not a plain one"),
    "nan": ('{"mtu": NaN}', "JSON lacks, NaN"),
    "list": ("[]", "does not hold a JSON object"),
    "runtimes as a list": (f'{{"runtimes": ["{SECRET}"]}}', "runtimes is not an object"),
    "nvidia as a string": (f'{{"runtimes": {{"nvidia": "{BINARY}"}}}}', "nvidia is not an object"),
    "capital key": ('{"Runtimes": {"kata": {"path": "/opt/kata"}}}', "Write it as runtimes"),
    "runtime named runc": ('{"runtimes": {"runc": {"path": "/opt/runc"}}}', "Docker reserves"),
    "another default": (ANOTHER_DEFAULT, r"kata the default.*\n.*replace_default"),
}

# The file, dockerd's flags, and the key that both set.
CONFLICTS = [
    ('{"hosts": ["unix:///run/docker.sock"]}', ["-H", "fd://"], "hosts"),
    ('{"data-root": "/a"}', ["--data-root=/b"], "data-root"),
    ('{"insecure-registries": ["a.example"]}', ["--insecure-registry", "b.example"], "insecure-registries"),
    ('{"proxies": {"http-proxy": "http://a.example"}}', ["--http-proxy=http://b.example"], "http-proxy"),
]
