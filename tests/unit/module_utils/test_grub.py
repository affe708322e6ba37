"""The kernel that GRUB boots next, from a menu such as grub-mkconfig writes."""

import pytest
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts import kernels

from tests.unit.module_utils.fake_root import FakeRoot

MENU = """
if [ "${next_entry}" ] ; then
   set default="${next_entry}"
else
   set default="DEFAULT"
fi
function load_video {
  insmod all_video
}
# menuentry 'commented out' { linux /boot/vmlinuz-6.1.1 }
menuentry 'Linux' --class os $menuentry_id_option 'simple' {
\tif [ x$grub_platform = xxen ]; then insmod xzio; fi
\techo 'Loading { Linux ...'
\tlinux\t/boot/vmlinuz-6.1.9 root=UUID=${uuid} ro
}
submenu 'Advanced options' $menuentry_id_option 'advanced' {
\tmenuentry 'Linux 6.1.10' $menuentry_id_option 'ten' { linux /vmlinuz-6.1.10 ; }
\tmenuentry 'Linux 6.1.10 (recovery)' { linux /vmlinuz-6.1.10 single ; }
\tmenuentry "Linux 6.1.1" $menuentry_id_option 'one' {
\t\tlinuxefi /vmlinuz-6.1.1
\t}
}
"""


@pytest.mark.parametrize(
    ("default", "saved", "expected"),
    [
        ("0", "", "6.1.9"),  # the first entry, which need not be the newest
        ("1>2", "", "6.1.1"),
        ("1", "", "6.1.10"),
        ("Advanced options>Linux 6.1.1", "", "6.1.1"),
        ("advanced>1", "", "6.1.10"),
        ("${saved_entry}", "saved_entry=advanced>one", "6.1.1"),
        ("${saved_entry}", "", "6.1.9"),
        ("advanced>one", "next_entry=advanced>ten", "6.1.10"),
        ("advanced>one", "next_entry=", "6.1.1"),
        ("one", "", "6.1.9"),  # an entry of a submenu is not found without its path
        ("7", "", "6.1.9"),
    ],
)
def test_default_entry(tmp_path, default, saved, expected):
    host = FakeRoot(tmp_path)
    for release in ("6.1.1", "6.1.9", "6.1.10"):
        host.write(f"/boot/vmlinuz-{release}", "")
    host.write("/boot/grub/grub.cfg", MENU.replace("DEFAULT", default))
    host.write("/boot/grub/grubenv", f"# GRUB Environment Block\n{saved}\n####")
    assert kernels.next_boot(host.machine, "6.1.1") == expected
