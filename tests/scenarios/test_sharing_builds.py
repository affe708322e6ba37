"""Hosts that are alike share one download and one build of the module, with the real DKMS."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lab import downloads, layout
from tests.scenarios.harness.fleet import SABOTEUR
from tests.scenarios.harness.hosts import loaded, on_host, shell

pytestmark = pytest.mark.long

HOSTS = ("node01", "node02", "secure", "secure2")
PLAIN, SECURE = HOSTS[:2], HOSTS[2:]
OLD, NEW = "570.211.01", "580.178.04"
NEXT_KERNEL = "6.1.0-99-lab"
KEYS = "gpu_driver_signing_key=/root/mok.key gpu_driver_signing_certificate=/root/mok.der"
NOTING_MAKE = '#!/bin/sh\ncase "$*" in *modules) echo "$*" >> /run/builds;; esac\nexec /usr/bin/make "$@"\n'


def builds(*hosts):
    """Count the builds on each host since the last count."""
    return [shell(host, "touch /run/builds; cat /run/builds; rm /run/builds").count("modules") for host in hosts]


def add_kernel(host, release, boots):
    headers = f"mkdir /lib/modules/{release}; cp -r /lib/modules/$(uname -r)/build/. /lib/modules/{release}/build"
    shell(host, f"{headers}; cp /boot/config-$(uname -r) /boot/config-{release}")
    if boots:
        shell(host, f"touch /boot/vmlinuz-{release}")


@contextlib.contextmanager
def large_installer(version):
    """Yield its URL, and the list of those who read it to the end. It is too large for a socket's buffers."""
    content, readers = downloads.driver_installer(version).encode() + b"#" * (64 << 20), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with contextlib.suppress(OSError):
                self.send_response(200)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)
                readers.append(self.client_address[0])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((layout.CONTROLLER, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{layout.CONTROLLER}:{server.server_port}/{downloads.driver_path(version)}", readers
        finally:
            server.shutdown()


def driver_role(fleet, hosts, **variables):
    return fleet.succeeds(playbook=fleet.playbook(",".join(hosts), "gpufleet.k8s.nvidia_driver"), **variables)


def test_one_host_downloads_and_one_of_each_kind_builds(fleet):
    make_keys = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=f -keyout mok.key -outform DER -out mok.der"
    keys = shell("secure", f"cd /tmp; {make_keys}; tar -c mok.key mok.der | base64")
    for host in SECURE:
        shell(host, "cd /root; base64 -d | tar -x; cp mok.der /etc/lab/mok/", stdin=keys)
    for host in HOSTS:
        shell(host, "install /dev/stdin /usr/local/bin/make", stdin=NOTING_MAKE)
    fleet.servers(*PLAIN, *(f"{host} {KEYS}" for host in SECURE))
    with large_installer(OLD) as (url, readers):
        role = {"playbook": fleet.playbook("all", "gpufleet.k8s.nvidia_driver"), "gpu_driver_url": url}
        fleet.refuses(HOSTS, gpu_driver_checksum="0" * 64, **role).says("The checksum of")
        readers.clear()
        output = fleet.succeeds(**role).output
    assert (len(readers), sum(builds(*PLAIN)), sum(builds(*SECURE))) == (1, 1, 1), output
    assert [loaded(host) for host in HOSTS] == [OLD] * 4  # which Secure Boot allows only if they are signed
    for host in HOSTS:
        assert shell(host, "ls -d /var/cache/gpufleet*/*").split() == [f"/var/cache/gpufleet/nvidia-driver-{OLD}.run"]
    fleet.changes_nothing(HOSTS, **role)


def test_each_host_builds_for_a_new_kernel_by_itself(fleet):
    for host in HOSTS:
        add_kernel(host, NEXT_KERNEL, boots=host in PLAIN)
        shell(host, f"dkms autoinstall -k {NEXT_KERNEL}")
        assert shell(host, f"modinfo -k {NEXT_KERNEL} -F version nvidia").strip() == OLD
        assert host in PLAIN or shell(host, f"modinfo -k {NEXT_KERNEL} -F signer nvidia") == "f\n"
    assert builds(*HOSTS) == [1] * 4


def test_an_upgrade_shares_the_next_kernels_module_too_and_leaves_nothing_of_the_old(fleet):
    driver_role(fleet, PLAIN, gpu_driver_version=NEW)
    assert sum(builds(*PLAIN)) == 2
    for host in PLAIN:
        assert (loaded(host), shell(host, "dkms status").count(f"nvidia/{NEW}")) == (NEW, 2)
        assert OLD not in shell(host, "dkms status; ls /usr/src /var/lib/dkms/nvidia")
        shell(host, f"rm /boot/vmlinuz-{NEXT_KERNEL}")


def test_hosts_whose_headers_differ_share_nothing(fleet):
    shell("secure2", "echo CONFIG_OURS=y >> /lib/modules/$(uname -r)/build/.config")
    driver_role(fleet, SECURE, gpu_driver_version=NEW)
    assert (builds(*SECURE), [loaded(host) for host in SECURE]) == ([1, 1], [NEW] * 2)


def test_a_tarball_that_was_damaged_is_not_used(fleet):
    damage = "for each in /var/cache/gpufleet/nvidia-module-*; do echo >> $each; done"
    env = {**SABOTEUR, "SABOTEUR_TASK": "Clear the way", "SABOTEUR_COMMAND": on_host("node02", "sh", "-c", damage)}
    outcome = driver_role(fleet, PLAIN, gpu_driver_version=OLD, env=env)
    outcome.says("The module is built anew here", "has changed since it was built")
    assert (sum(builds(*PLAIN)), [loaded(host) for host in PLAIN]) == (2, [OLD] * 2)


def test_a_variable_turns_each_off(fleet):
    with large_installer(NEW) as (url, readers):
        off = {"gpu_driver_share_build": "false", "gpu_share_downloads": "false"}
        driver_role(fleet, PLAIN, gpu_driver_version=NEW, gpu_driver_url=url, **off)
    assert (len(readers), builds(*PLAIN)) == (2, [2, 2])  # the trial beside the working driver, and the installer's
    assert [shell(host, "ls -d /usr/src/nvidia-*").split() for host in PLAIN] == [[f"/usr/src/nvidia-{NEW}"]] * 2


def test_removal_is_complete(fleet):
    driver_role(fleet, HOSTS, gpu_driver_state="absent")
    for host in HOSTS:
        left = shell(host, "dkms status; find /usr/src /var/lib/dkms /lib/modules/ /var/cache -name 'nvidia*'")
        assert not left
