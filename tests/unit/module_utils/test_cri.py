"""The CRI client, against a server that frames its answer as containerd's does."""

import json
import socket
import struct
import threading

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import cri

CONFIG = {
    "containerd": {
        "defaultRuntimeName": "nvidia",
        "runtimes": {"nvidia": {"options": {"SystemdCgroup": True, "BinaryName": "/n"}}, "runc": {"options": None}},
    },
    "padding": "x" * 20000,
}


def frame(kind, flags, payload=b""):
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, 1) + payload


def status_frames():
    value = json.dumps(CONFIG).encode()
    length = bytes([len(value) & 0x7F | 0x80, len(value) >> 7 & 0x7F | 0x80, len(value) >> 14])
    message = b"\x00\x00\x00\x00\x00\x0a\x06config\x12" + length + value + b"\x12\x09\x0a\x06golang\xff"
    return frame(4, 0) + frame(1, 4) + frame(0, 0, message[:16384]) + frame(0, 0, message[16384:]) + frame(1, 5)


@pytest.fixture
def serve(tmp_path):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(tmp_path / "cri"))
        server.listen()

        def start(*answers):
            def answer_each():
                for answer in answers:
                    with server.accept()[0] as connection:
                        connection.recv(4096)
                        connection.sendall(answer)

            threading.Thread(target=answer_each, daemon=True).start()
            return str(tmp_path / "cri")

        yield start


UNIMPLEMENTED = frame(1, 5)


@pytest.mark.parametrize("before", [[], [UNIMPLEMENTED]], ids=["v1", "v1alpha2"])
def test_an_answer_in_several_frames_gives_the_runtimes(serve, before):
    loaded = cri.loaded_runtimes(serve(*before, status_frames()))
    assert loaded.pop("programs") == {"nvidia": "/n", "runc": ""}
    assert loaded == {"default": "nvidia", "systemd_cgroup": {"nvidia": True, "runc": False}}


def test_a_daemon_whose_cri_plugin_failed_has_none(serve):
    assert cri.loaded_runtimes(serve(UNIMPLEMENTED, UNIMPLEMENTED)) is None


def test_a_stopped_daemon_has_none(tmp_path):
    assert cri.loaded_runtimes(str(tmp_path / "absent")) is None
