"""Offering devices to the kubelet over its gRPC API, v1beta1."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from lab.standins import protobuf
from lab.standins.cluster.api import ApiError, Object
from lab.standins.cluster.process import log

FOLDER = Path("/var/lib/kubelet/device-plugins")
DEVICE_LIST = "/var/run/nvidia-container-devices"


class RefusalError(Exception):
    """An allocation that fails, and with it the pod's admission."""


@dataclass
class Grant:
    """What one container gets. Mounts go from the container's path to the host's."""

    variables: dict[str, str] = field(default_factory=dict)
    mounts: dict[str, str] = field(default_factory=dict)
    devices: list[str] = field(default_factory=list)
    read_only: bool = False

    def encode(self) -> bytes:
        """Return a ContainerAllocateResponse."""
        flag = b"\x18\x01" if self.read_only else b""
        parts = [protobuf.field(1, protobuf.strings(*pair)) for pair in self.variables.items()]
        parts += [protobuf.field(2, protobuf.strings(*pair) + flag) for pair in self.mounts.items()]
        parts += [protobuf.field(3, protobuf.strings(path, path, "rwm")) for path in self.devices]
        return b"".join(parts)


@dataclass
class Plugin:
    """One resource. allocate takes each container's devices; prepare raises while the plugin can't start."""

    resource: str
    socket: str
    devices: list[str]
    allocate: Callable[[list[list[str]]], list[Grant]]
    prepare: Callable[[], object] = lambda: None
    unhealthy: Callable[[], set[str]] = set


def listing(cards: list[str], strategy: str) -> Grant:
    """Return what names a container's cards to the nvidia runtime, under a plugin's --device-list-strategy."""
    if "volume-mounts" in strategy.split(","):
        return Grant({"NVIDIA_VISIBLE_DEVICES": DEVICE_LIST}, {f"{DEVICE_LIST}/{card}": "/dev/null" for card in cards})
    return Grant({"NVIDIA_VISIBLE_DEVICES": ",".join(cards)})


def call(socket: Path, method: str, request: bytes = b"") -> bytes:
    """Make one call to a gRPC server on a Unix socket, or raise ConnectionError."""
    with grpc.insecure_channel(f"unix:{socket}", [("grpc.default_authority", "localhost")]) as channel:
        try:
            return channel.unary_unary(method)(request, timeout=10)
        except grpc.RpcError as error:
            raise ConnectionError(f"{socket}: {error.details()}") from None


def hold(cards: list[Object]) -> None:
    """Keep the cards open, as NVML does, which keeps the module from unloading."""
    for card in cards:
        os.open(f"/dev/nvidia{card['minor']}", os.O_RDWR)


def _start(plugin: Plugin) -> grpc.Server:
    lock = threading.Lock()

    def list_and_watch(_request: bytes, context: grpc.ServicerContext) -> Iterator[bytes]:
        closed = threading.Event()
        context.add_callback(closed.set)
        told = None
        while not closed.wait(0 if told is None else 1):
            if (sick := plugin.unhealthy()) != told:
                told = sick
                states = {device: "Unhealthy" if device in sick else "Healthy" for device in plugin.devices}
                yield b"".join(protobuf.field(1, protobuf.strings(*each)) for each in states.items())

    def allocate(request: bytes, context: grpc.ServicerContext) -> bytes:
        wanted = [[device.decode() for device in protobuf.repeated(one, 1)] for one in protobuf.repeated(request, 1)]
        try:
            with lock:
                return b"".join(protobuf.field(1, grant.encode()) for grant in plugin.allocate(wanted))
        except (RefusalError, ApiError) as error:
            log(error)
            return context.abort(grpc.StatusCode.UNKNOWN, str(error))

    methods = {
        "GetDevicePluginOptions": grpc.unary_unary_rpc_method_handler(lambda _request, _context: b""),
        "ListAndWatch": grpc.unary_stream_rpc_method_handler(list_and_watch),
        "Allocate": grpc.unary_unary_rpc_method_handler(allocate),
    }
    server = grpc.server(ThreadPoolExecutor(4), [grpc.method_handlers_generic_handler("v1beta1.DevicePlugin", methods)])
    (FOLDER / plugin.socket).unlink(missing_ok=True)
    server.add_insecure_port(f"unix://{FOLDER / plugin.socket}")
    server.start()
    return server


def serve(*plugins: Plugin) -> None:
    """Serve until stopped, registering again whenever a restarted kubelet has removed the sockets."""
    if not FOLDER.is_dir():
        sys.exit(f"failed to create FS watcher for {FOLDER}/: no such file or directory")
    while True:
        servers = []
        try:
            for plugin in plugins:
                plugin.prepare()
                servers.append(_start(plugin))
                request = protobuf.strings("v1beta1", plugin.socket, plugin.resource)
                call(FOLDER / "kubelet.sock", "/v1beta1.Registration/Register", request)
                log(f"Registered device plugin for '{plugin.resource}' with Kubelet")
        except (ConnectionError, ApiError) as error:
            log(f"Failed to start plugin: {error}")
            time.sleep(2)
        else:
            while all((FOLDER / plugin.socket).exists() for plugin in plugins):
                time.sleep(0.5)
        for server in servers:
            server.stop(0).wait()
