"""NVIDIA's gpu-kubelet-plugin: publishes a node's cards in a ResourceSlice, and describes each claim's by CDI."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from lab.standins import protobuf
from lab.standins.cluster import api, process
from lab.standins.cluster.api import ApiError, Object

DRIVER = "gpu.nvidia.com"
KIND = f"k8s.{DRIVER}/claim"
GROUP = "/apis/resource.k8s.io/v1"
HOST = Path("/driver-root")
LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
SPECS = Path("/var/run/cdi")


def _devices() -> list[Object]:
    query = ["nvidia-smi", "--query-gpu=index,uuid,name,pci.bus_id,memory.total", "--format=csv,noheader,nounits"]
    listing = subprocess.run(["chroot", HOST, *query], capture_output=True, text=True, check=False)
    if listing.returncode:
        sys.exit(f"error enumerating all possible devices: {listing.stdout}{listing.stderr}")
    devices = []
    for index, uuid, name, bus, memory in (line.split(", ") for line in listing.stdout.splitlines()):
        told = {"type": "gpu", "uuid": uuid, "productName": name, "resource.kubernetes.io/pciBusID": bus[4:].lower()}
        attributes = {key: {"string": value} for key, value in told.items()}
        devices.append(
            {"name": f"gpu-{index}", "attributes": attributes, "capacity": {"memory": {"value": f"{memory}Mi"}}}
        )
    return devices


def _publish(node: str, devices: list[Object]) -> None:
    """The slice is the Node's, and outlasts this process. kubelet deletes it if the plugin stays away."""
    found = api.call("GET", f"{GROUP}/resourceslices?fieldSelector=spec.nodeName={node},spec.driver={DRIVER}")["items"]
    pool = {"name": node, "generation": 1, "resourceSliceCount": 1}
    spec = {"driver": DRIVER, "nodeName": node, "pool": pool, "devices": devices}
    if not found:
        owner = {
            "apiVersion": "v1",
            "kind": "Node",
            "name": node,
            "uid": api.call("GET", f"nodes/{node}")["metadata"]["uid"],
        }
        metadata = {"generateName": f"{node}-{DRIVER}-", "ownerReferences": [owner]}
        api.call("POST", f"{GROUP}/resourceslices", {"metadata": metadata, "spec": spec})
    elif len(found[0]["spec"]["devices"]) != len(devices):
        api.call("PUT", f"{GROUP}/resourceslices/{found[0]['metadata']['name']}", {**found[0], "spec": spec})


def _spec_path(uid: str) -> Path:
    return SPECS / f"{KIND.replace('/', '-')}_{uid}.json"


def _node(name: str) -> Object:
    return {"path": f"/dev/{name}", "type": "c", "major": 1, "minor": 3, "fileMode": 0o666}


def _prepare(namespace: str, uid: str, name: str) -> bytes:
    """Return a NodePrepareResourceResponse."""
    try:
        claim = api.call("GET", f"{GROUP}/namespaces/{namespace}/resourceclaims/{name}")
    except ApiError as error:
        return protobuf.field(2, str(error))
    results = [each for each in claim["status"]["allocation"]["devices"]["results"] if each["driver"] == DRIVER]
    libraries = [str(LIBRARIES / each) for each in ("libnvidia-ml.so.1", "libcuda.so.1")]
    shared = {
        "env": ["NVIDIA_VISIBLE_DEVICES=void"],
        "deviceNodes": [_node(each) for each in ("nvidiactl", "nvidia-uvm") if (HOST / "dev" / each).exists()],
        "mounts": [{"hostPath": each, "containerPath": each, "options": ["ro", "bind"]} for each in libraries],
    }
    devices = [
        {
            "name": f"{uid}-{each['device']}",
            "containerEdits": {"deviceNodes": [_node(each["device"].replace("gpu-", "nvidia"))]},
        }
        for each in results
    ]
    _spec_path(uid).write_text(
        json.dumps({"cdiVersion": "0.5.0", "kind": KIND, "containerEdits": shared, "devices": devices})
    )
    return b"".join(
        protobuf.field(
            1, protobuf.strings(each["request"], each["pool"], each["device"], f"{KIND}={uid}-{each['device']}")
        )
        for each in results
    )


def _unprepare(_namespace: str, uid: str, _name: str) -> bytes:
    _spec_path(uid).unlink(missing_ok=True)
    return b""


def _for_each_claim(answer: Callable[[str, str, str], bytes]) -> Callable[[bytes], bytes]:
    def handle(request: bytes) -> bytes:
        claims = [[protobuf.repeated(each, n)[0].decode() for n in (1, 2, 3)] for each in protobuf.repeated(request, 1)]
        return b"".join(
            protobuf.field(1, protobuf.field(1, each[1]) + protobuf.field(2, answer(*each))) for each in claims
        )

    return handle


def _serve(socket: Path, service: str, methods: dict[str, Callable[[bytes], bytes]]) -> grpc.Server:
    handlers = {
        name: grpc.unary_unary_rpc_method_handler(lambda request, _context, method=method: method(request))
        for name, method in methods.items()
    }
    server = grpc.server(ThreadPoolExecutor(2), [grpc.method_handlers_generic_handler(service, handlers)])
    socket.parent.mkdir(exist_ok=True)
    socket.unlink(missing_ok=True)
    server.add_insecure_port(f"unix://{socket}")
    server.start()
    return server


def main(_words: list[str]) -> None:
    """Serve until stopped."""
    process.exit_on_sigterm()
    node, devices = os.environ["NODE_NAME"], _devices()
    socket = Path(os.environ["KUBELET_PLUGINS_DIRECTORY_PATH"], DRIVER, "dra.sock")
    claims = {"NodePrepareResources": _for_each_claim(_prepare), "NodeUnprepareResources": _for_each_claim(_unprepare)}
    about = protobuf.strings("DRAPlugin", DRIVER, str(socket), "v1.DRAPlugin")
    servers = [
        _serve(socket, "k8s.io.kubelet.pkg.apis.dra.v1.DRAPlugin", claims),
        _serve(
            Path(os.environ["KUBELET_REGISTRAR_DIRECTORY_PATH"], f"{DRIVER}-reg.sock"),
            "pluginregistration.Registration",
            {"GetInfo": lambda _request: about, "NotifyRegistrationStatus": lambda _request: b""},
        ),
    ]
    while servers:
        try:
            _publish(node, devices)
        except ApiError as error:
            process.log(error)
        time.sleep(3)
