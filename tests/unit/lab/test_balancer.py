"""The balancer, on loopback."""

import socket
import threading

from lab.balancer import Balancer


def test_the_balancer_moves_on_when_its_backend_stops():
    backends = [socket.create_server(("127.0.0.1", 0)) for __ in range(2)]
    with Balancer(("127.0.0.1", 0), [backend.getsockname() for backend in backends], "127.0.0.0/8") as balancer:
        threading.Thread(target=balancer.serve_forever, args=(0.01,), daemon=True).start()
        for backend in backends:
            backend.settimeout(5)
            with backend, socket.create_connection(balancer.server_address, 5) as client, backend.accept()[0] as served:
                client.sendall(b"ping")
                served.sendall(served.recv(4).upper())
                assert client.recv(4) == b"PING"
        with socket.create_connection(balancer.server_address, 5) as client:
            assert client.recv(1) == b""
        assert not balancer.verify_request(None, ("192.0.2.1", 1))
        balancer.shutdown()
