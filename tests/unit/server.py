"""A server that is described in a few lines, and then read by the product's own fact readers."""

import os
from unittest import mock

from ansible_collections.gpufleet.k8s.plugins.module_utils import daemons
from ansible_collections.gpufleet.k8s.plugins.module_utils.facts import everything
from ansible_collections.gpufleet.k8s.plugins.module_utils.machine import NOT_FOUND, Machine, Result
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.common.host import Host
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.layers.container_toolkit import planner as toolkit
from ansible_collections.gpufleet.k8s.plugins.plugin_utils.model.facts import Facts, Secrets

from tests.unit import hosts as host_builders
from tests.unit.module_utils.fake_root import FakeRoot

DEBIAN_12 = 'PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"\nID=debian\nVERSION_ID="12"\n'
NVIDIA_RUNTIME = "/usr/bin/nvidia-container-runtime"


class Server(Machine):
    """`commands` has the output of each command line by its start, or its whole Result. Any other is not installed."""

    def __init__(self, folder, os_release=DEBIAN_12, kernel=host_builders.KERNEL, machine="x86_64"):
        self.disk = FakeRoot(folder.resolve())
        super().__init__(str(self.disk.root))
        self.kernel, self.machine = kernel, machine
        self.commands = {"ip -o address": "2: eth0    inet 192.0.2.10/24\n", "ip -4 route": "default dev eth0\n"}
        self.packages, self.units, self.loaded, self.slots = {}, {}, None, []
        self.write({"/etc/os-release": os_release, f"/boot/vmlinuz-{kernel}": "", "/proc/filesystems": "overlay"})
        self.write({"/sys/fs/cgroup/cgroup.controllers": "", "/var/cache/.keep": ""})

    def write(self, files):
        for path, text in files.items():
            self.disk.write(path, text)
        return self

    def pci(self, device, count=1, kind="0x030200", vendor="0x10de", driver=None, vpd=None):
        for __ in range(count):
            slot = f"{len(self.slots) + 1:02x}"
            self.slots.append(slot)
            self.disk.pci(slot, device, kind, vendor, driver)
            self.write({f"/sys/bus/pci/devices/0000:{slot}:00.0/vpd": vpd} if vpd else {})
        return self

    def lacking(self, *modules):
        errors = "".join(f"modinfo: ERROR: Module {name} not found.\n" for name in modules)
        self.commands["modinfo -n"] = Result(1, "", errors)
        return self

    def with_driver(self, version="580.95.05", names=("Tesla T4",), memory=15360, mig="[N/A]", root=""):
        """A working driver, whose nvidia-smi lists the first slots under `names`. A `root` is a container's."""
        rows = (
            f"GPU-{n}, {name}, {memory}, {version}, 00000000:{n:02X}:00.0, {mig}, Default, P8, 30\n"
            for n, name in enumerate(names, 1)
        )
        self.write({"/proc/driver/nvidia/version": f"NVRM version: NVIDIA UNIX Kernel Module  {version}  Release\n"})
        self.write({f"/sys/module/{name}/refcnt": "0" for name in ("nvidia", "nvidia_uvm")})
        self.commands[f"chroot {root} nvidia-smi --query" if root else "nvidia-smi --query"] = "".join(rows)
        if root:
            return self.write({f"{root}/usr/bin/nvidia-smi": "", f"{root}/usr/lib/x86_64-linux-gnu/libcuda.so.1": ""})
        self.commands |= {
            "ldconfig -p": f"\tlibnvidia-ml.so.1 (libc6,x86-64) => /usr/lib/libnvidia-ml.so.{version}\n",
            f"modinfo -F version nvidia -k {self.kernel}": version,
            f"modinfo -F license nvidia -k {self.kernel}": "Dual MIT/GPL",
            "dkms status": f"nvidia/{version}, {self.kernel}, {self.machine}: installed\n",
        }
        return self.write({f"/lib/modules/{self.kernel}/build/Makefile": ""})

    def with_toolkit(self, version="1.20.0", config=host_builders.ISOLATING):
        self.commands |= {"nvidia-container-cli --version": f"cli-version: {version}\n", "nvidia-container-runtime": ""}
        self.packages |= dict.fromkeys(toolkit.PACKAGES, f"{version}-1")
        return self.write({toolkit.CONFIG: config})

    def with_containerd(
        self, config=host_builders.CONVERGED_CONFIG, version="1.7.24", default="nvidia", systemd=True, **more
    ):
        """`more` has the program of each runtime that it has loaded, beside runc."""
        programs = {"runc": "", **(more or ({"nvidia": NVIDIA_RUNTIME} if default == "nvidia" else {}))}
        self.loaded = {"default": default, "systemd_cgroup": dict.fromkeys(programs, systemd), "programs": programs}
        self.commands["containerd --version"] = f"containerd containerd.io v{version} 0\n"
        self.units["containerd"] = {}
        return self.write({host_builders.CONFIG: config, "/etc/cni/net.d/10.conflist": ""})

    def with_kubelet(self, command="", files=None, kubeconfig="/etc/kubernetes/kubelet.conf", unit=True):
        command = command or f"/usr/bin/kubelet --kubeconfig={kubeconfig} --config=/var/lib/kubelet/config.yaml"
        folder = kubeconfig.rpartition("/")[0]
        self.units |= {"kubelet": {"MainPID": "77"}} if unit else {}
        self.commands[command.split()[0] + " --version"] = "Kubernetes v1.33.5\n"
        self.write({"/proc/77/cmdline": command.replace(" ", "\0"), "/proc/77/comm": "kubelet\n"})
        self.write({"/proc/77/status": "Uid:\t0\t0\t0\t0\n"})
        self.disk.path("/proc/77/exe").symlink_to(command.split()[0])
        self.write({"/var/lib/kubelet/config.yaml": "cgroupDriver: systemd\n", "/proc/sys/net/ipv4/ip_forward": "1"})
        self.write({f"{folder}/ca.pem": host_builders.certificate("kubernetes")})
        return self.write({kubeconfig: "server: https://192.0.2.1\ncertificate-authority: ca.pem\n", **(files or {})})

    def which(self, program):
        known = any(line.split()[0] == program for line in self.commands)
        return f"/usr/bin/{program}" if known else ""

    def run(self, argv, timeout=30):
        line = " ".join(argv)
        answer = next((answer for start, answer in self.commands.items() if line.startswith(start)), None)
        if answer is None:
            answer = self._built_in(argv)
        return Result(0, answer, "") if isinstance(answer, str) else answer

    def _built_in(self, argv):
        if argv[0] in ("dpkg-query", "rpm"):
            return "".join(f"{name} {version} ii\n" for name, version in self.packages.items())
        if argv[:2] == ["systemctl", "list-unit-files"]:
            return "".join(f"{name}.service enabled\n" for name in self.units if f"{name}.service" in argv)
        if argv[:2] == ["systemctl", "show"] and (name := argv[-1].removesuffix(".service")) in self.units:
            usual = {"Id": argv[-1], "LoadState": "loaded", "ActiveState": "active", "UnitFileState": "enabled"}
            return "".join(f"{key}={value}\n" for key, value in (usual | self.units[name]).items())
        if argv[1:2] == ["-c"] and argv[-1].endswith("libcuda.so.1"):
            found = self.which("nvidia-smi") or os.path.exists(argv[-1])  # noqa: PTH110
            return "0 CUDA_SUCCESS\n" if found else Result(1, "", "OSError: libcuda.so.1: cannot open it")
        return Result(NOT_FOUND, "", f"{argv[0]} is not installed")

    def observe(self, control_plane=False, worker=True, **variables):
        uname = os.uname_result(("Linux", "gpu1", self.kernel, "", self.machine))
        with (
            mock.patch("os.uname", return_value=uname),
            mock.patch.object(daemons, "loaded", return_value=self.loaded),
            mock.patch.object(daemons, "listens", os.path.exists),
        ):
            facts = everything.facts(self, 20, None, {})
            secrets = everything.secrets(self, facts, {})
        return Host(
            "gpu1",
            host_builders.settings_of(**variables),
            host_builders.typed(facts, Facts),
            host_builders.typed(secrets, Secrets),
            control_plane,
            worker,
        )
