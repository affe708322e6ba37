"""What `ansible-galaxy collection build` packs."""

import tarfile

from tests.package.building import build

FOLDERS = {"docs", "examples", "inventories", "meta", "playbooks", "plugins", "roles"}


def test_it_is_small_and_has_no_lab_test_or_link(tmp_path):
    tarball = build(tmp_path)
    with tarfile.open(tarball) as archive:
        members = archive.getmembers()
    assert tarball.stat().st_size < 1 << 20
    assert {member.name.split("/")[0] for member in members if member.isdir()} == FOLDERS
    assert not [each.name for each in members if each.issym() or "lab" in each.name.split("/") or ".pyc" in each.name]
    assert {"requirements.txt", "playbooks/site.yml"} <= {member.name for member in members}
