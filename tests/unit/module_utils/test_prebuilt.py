"""The host's part in a shared build and a shared download."""

import hashlib
import io
import stat
from types import SimpleNamespace

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils import downloads, transfer
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import HostError
from ansible_collections.gpufleet.k8s.plugins.module_utils.prebuilt import building, loading, source

from lab.standins import payload
from tests.unit.module_utils.local_server import serving

VERSION, KERNEL = "580.178.04", "6.1.0-28-amd64"
MANIFEST = payload.unpacked(VERSION)[".manifest"]
TARBALL = f"{source.CACHE}/nvidia-module-{VERSION}-{KERNEL}.tar.gz"
UNPACKED = f"{source.CACHE}/nvidia-module-{VERSION}-installer"
DIGEST = hashlib.sha256(b"content").hexdigest()
RECIPE = {
    "version": VERSION,
    "module_type": "open",
    "installer": "/driver.run",
    "certificate": "/mok.der",
    "compilers": {KERNEL: "gcc-12"},
}


def test_the_template_is_filled_in():
    text = source.dkms_conf(payload.TEMPLATE, MANIFEST, VERSION)
    assert f'PACKAGE_VERSION="{VERSION}"' in text
    assert 'BUILT_MODULE_NAME[1]="nvidia-uvm"\nDEST_MODULE_LOCATION[1]="/kernel/drivers/video"' in text
    assert "__" not in text


@pytest.mark.parametrize(
    ("template", "manifest", "cause"),
    [
        (payload.TEMPLATE + "STRIP=__NEW_BLANK\n", MANIFEST, "asks for __NEW_BLANK"),
        (payload.TEMPLATE, MANIFEST.replace(VERSION, "570.211.01"), "in the usual way"),
        (payload.TEMPLATE, "", "in the usual way"),
        ("", MANIFEST, "in the usual way"),
    ],
)
def test_an_installer_of_another_make_is_a_doubt(template, manifest, cause):
    with pytest.raises(HostError, match=cause):
        source.dkms_conf(template, manifest, VERSION)


@pytest.fixture
def builder(host):
    host.write(f"/lib/modules/{KERNEL}/build/.config", "CONFIG_SMP=y\n")
    for name in ("cc", "gcc-12", "ld", "dkms"):
        host.program(name, prints="1.0")
    return host


@pytest.mark.parametrize(
    "path",
    [
        "/driver.run",
        "/mok.der",
        f"/lib/modules/{KERNEL}/build/.config",
        f"/lib/modules/{KERNEL}/build/Module.symvers",
        f"/usr/src/ofa_kernel/x86_64/{KERNEL}/Module.symvers",
        "/etc/dkms/nvidia.conf",
        "/bin/gcc-12",
    ],
)
def test_hosts_that_differ_in_what_shapes_the_module_are_not_alike(builder, path):
    before = building.identify(builder.machine, RECIPE, KERNEL)
    builder.write("/etc/hostname", "another")
    assert building.identify(builder.machine, RECIPE, KERNEL) == before
    builder.write(path, "#!/bin/sh\necho another\n")
    assert building.identify(builder.machine, RECIPE, KERNEL) != before


def test_no_build_without_headers(host):
    with pytest.raises(HostError, match=f"headers of kernel {KERNEL}"):
        building.identify(host.machine, RECIPE, KERNEL)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("digest", "has changed since"), ("version", "the kernel finds 1"), ("modprobe", "Key was rejected")],
)
def test_a_module_that_does_not_load_leaves_nothing(host, fault, cause):
    host.write(TARBALL, "content")
    host.program("dkms", f"[ $1 != ldtarball ] || /bin/mkdir -p usr/src/nvidia-{VERSION}")
    host.program("modinfo", prints="1" if fault == "version" else VERSION)
    host.program("modprobe", "exit 1", prints="Key was rejected")
    tarball = {"kernel": KERNEL, "dest": TARBALL, "sha256": "0" if fault == "digest" else DIGEST}
    with pytest.raises(HostError, match=cause):
        loading.load(host.machine, VERSION, [tarball])
    assert host.machine.glob("/usr/src/*") + source.spent(host.machine) == []


def unpack_ahead(host, monkeypatch, free, script):
    monkeypatch.setattr(source.shutil, "disk_usage", lambda path: SimpleNamespace(total=1000, free=free))
    host.write("/driver.run", "0123456789")
    host.write(f"{UNPACKED}/from-an-earlier-run", "")
    host.program("sh", f'/bin/mkdir ".$4" && : > ".$4/nvidia-installer" && {script}')
    return source.unpack_ahead(host.machine, "/driver.run", UNPACKED)


@pytest.mark.parametrize(("free", "left"), [(240, [f"{UNPACKED}/nvidia-installer"]), (239, [])])
def test_the_installer_is_unpacked_ahead_only_if_no_pod_is_evicted_for_it(host, monkeypatch, free, left):
    assert unpack_ahead(host, monkeypatch, free, "true") == bool(left)
    assert host.machine.glob(f"{UNPACKED}/*") == left
    assert loading.sweep(host.machine, keep=VERSION) == bool(left)
    assert not host.machine.exists(UNPACKED)


def test_half_an_installer_is_not_left(host, monkeypatch):
    with pytest.raises(HostError):
        unpack_ahead(host, monkeypatch, 900, "exit 2")
    assert not host.machine.exists(UNPACKED)


def test_a_sweep_takes_only_our_source_and_tells_dkms_first(host):
    for version, text in (("550.1", source.MARK), ("570.1", "# theirs\n"), (VERSION, source.MARK)):
        host.write(f"/usr/src/nvidia-{version}/dkms.conf", text)
        host.write(f"/var/lib/dkms/nvidia/{version}/source", "")
    host.program("dkms", "test -e usr/src/nvidia-550.1")
    assert loading.sweep(host.machine, keep=VERSION)
    assert host.machine.glob("/usr/src/*") == ["/usr/src/nvidia-570.1", f"/usr/src/nvidia-{VERSION}"]
    assert not loading.sweep(host.machine, keep=VERSION)
    assert host.calls() == ["dkms remove nvidia/550.1 --all"]


def test_what_is_on_offer_can_be_read_but_not_found(host):
    host.path(transfer.OUTBOX)
    with serving(lambda *_: (200, "content")) as url:
        offered = downloads.offer(host.machine, url)
    modes = [stat.filemode(host.path(path).stat().st_mode) for path in (transfer.OUTBOX, offered["path"])]
    assert (offered["sha256"], modes) == (DIGEST, ["drwx--x--x", "-rw-r--r--"])
    assert transfer.offer(host.machine, io.BytesIO(b"next"))["path"] == host.machine.glob(transfer.OUTBOX + "/*")[0]
    transfer.withdraw(host.machine)
    assert host.machine.glob("/var/cache/*") == []


def test_a_file_that_arrives_damaged_replaces_nothing(host):
    host.write(TARBALL, "old")
    host.write("/home/sent", "conten")
    with pytest.raises(HostError, match="another checksum"):
        transfer.receive(host.machine, "/home/sent", TARBALL, DIGEST)
    assert (host.machine.read(TARBALL), source.spent(host.machine)) == ("old", [TARBALL])
    host.write("/home/sent", "content")
    transfer.receive(host.machine, "/home/sent", TARBALL, DIGEST)
    assert (host.machine.read(TARBALL), host.machine.exists("/home/sent")) == ("content", False)
