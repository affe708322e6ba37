"""containerd configs as they are found on hosts."""

from dataclasses import dataclass, field

ROOT = "/etc/containerd/config.toml"
DROP_IN = "/etc/containerd/conf.d/99-nvidia.toml"
IMPORTS = 'imports = ["/etc/containerd/conf.d/*.toml"]\n'
BINARY = "/usr/bin/nvidia-container-runtime"
SECRET = "hunter2"
V2 = "io.containerd.grpc.v1.cri"
V3 = "io.containerd.cri.v1.runtime"
CRI = f'plugins."{V2}"'
RUNC = 'runtime_type = "io.containerd.runc.v2"'

DEBIAN = f"""version = 2

[plugins]
  [{CRI}]
    [{CRI}.cni]
      bin_dir = "/usr/lib/cni"
      conf_dir = "/etc/cni/net.d"
  [plugins."io.containerd.internal.v1.opt"]
    path = "/var/lib/containerd/opt"
"""
DUMP = f"""disabled_plugins = []
imports = []
root = "/data/containerd"  # the big disk
version = 2

[grpc]
  address = "/run/containerd/containerd.sock"

[plugins]

  [{CRI}]
    sandbox_image = "registry.k8s.io/pause:3.6"
    systemd_cgroup = false

    [{CRI}.containerd]
      default_runtime_name = "runc"

      [{CRI}.containerd.default_runtime]
        runtime_type = ""

        [{CRI}.containerd.default_runtime.options]

      [{CRI}.containerd.runtimes]

        [{CRI}.containerd.runtimes.runc]
          pod_annotations = []
          runtime_path = ""
          {RUNC}

          [{CRI}.containerd.runtimes.runc.options]
            BinaryName = ""
            IoUid = 0
            SystemdCgroup = false  # as generated

    # Ask the registry's owner before changing this.
    [{CRI}.registry.configs."registry.example".auth]
      password = "{SECRET}"

[timeouts]
  "io.containerd.timeout.shim.load" = "5s"
"""
SINGLE_QUOTED = f"""version = 3
[plugins]
  [plugins.'io.containerd.cri.v1.images'.pinned_images]
    sandbox = 'registry.k8s.io/pause:3.10'
  [plugins.'{V3}'.containerd.runtimes.runc]
    runtime_type = 'io.containerd.runc.v2'
    [plugins.'{V3}'.containerd.runtimes.runc.options]
      BinaryName = ''
"""
NVIDIA = f"""version = 2
[{CRI}.containerd.runtimes.nvidia]
  {RUNC}
  [{CRI}.containerd.runtimes.nvidia.options]
    BinaryName = "/usr/bin/nvidia-container-runtime"
"""

OLD_DUMP = """root = "/var/lib/containerd"

[plugins]
  [plugins.cri]
    sandbox_image = "k8s.gcr.io/pause:3.1"
    systemd_cgroup = true
    [plugins.cri.containerd]
      no_pivot = false
      [plugins.cri.containerd.default_runtime]
        runtime_type = "io.containerd.runtime.v1.linux"
        runtime_engine = ""
        runtime_root = ""
  [plugins.linux]
    runtime = "runc"
"""
REGISTRY = f'version = 2\n[{CRI}.registry]\nconfig_path = "/certs"\n'
MIRRORS = f'[{CRI}.registry.mirrors."r.example"]\nendpoint = ["https://me:{SECRET}@m.example"]\n'
KATA = (
    f'version = 2\n[{CRI}.containerd]\ndefault_runtime_name = "kata"\n'
    f'[{CRI}.containerd.runtimes.kata]\nruntime_type = "io.containerd.kata.v2"\n'
)
OPERATOR = NVIDIA.replace("/usr/bin", "/usr/local/nvidia/toolkit")
OPERATOR_CDI = OPERATOR.replace("runtimes.nvidia", "runtimes.nvidia-cdi").removeprefix("version = 2\n")


@dataclass(frozen=True)
class Shape:
    text: str
    others: dict = field(default_factory=dict)  # the other files on the host
    table: str = V2  # the name under which the result has its runtimes
    target: str = ROOT  # the file that is changed
    refused: str = ""  # the cause, as a regular expression
    before: tuple = (0,)  # older daemons than this get a merge in spite of `refused`
    since: tuple = (99,)  # and so do those from this one on
    fatal: bool = False  # `containerd config dump` fails on it too

    def is_merged(self, daemon):
        return not self.refused or not self.before <= daemon < self.since

    def files(self):
        return {path: {"text": text} for path, text in {ROOT: self.text, **self.others}.items()}


def written(files, result):
    return files | {each.path: {"text": each.text} for each in (result, result.companion) if each}


def version_1(text):
    return Shape(text, table="cri", refused=r"version 1.*\nMake version = 2", since=(2, 3), before=(2,))


def since(daemon, refused, text, *others, **more):
    return Shape(text, *others, refused=refused, since=daemon, **more)


def v2(text, **more):
    return Shape(f"version = 2\n{text}", **more)


SHAPES = {
    "missing": Shape(""),
    "comments only": Shape("# nothing yet\n# version = 3"),
    "docker stub": Shape('# Docker\n\ndisabled_plugins = ["cri"]\n\n#root = "/var/lib/containerd"\n#[grpc]\n'),
    "docker stub with a version": v2('disabled_plugins = ["cri"]\n'),
    "short name that stays disabled": version_1('disabled_plugins = ["cri", "zfs"]\n'),
    "short name that is required": version_1('required_plugins = ["cri"]\n'),
    "short name in version 2": v2('disabled_plugins = ["zfs"]\n', refused="names the plugin zfs", fatal=True),
    "disabled by full name": v2(f'disabled_plugins = [\n  "{V2}",\n  "io.containerd.snapshotter.v1.zfs",  # slow\n]\n'),
    "disabled in version 3": since(
        (2,), "only from 2.0", f'version = 3\ndisabled_plugins = ["{V3}", "io.containerd.cri.v1.images"]\n', table=V3
    ),
    "debian": Shape(DEBIAN),
    "v1": version_1('[plugins.linux]\nshim_debug = true\n[plugins.cri]\nsandbox_image = "own.example/pause:1"\n'),
    "v1 with default_runtime": version_1(OLD_DUMP),
    "v1 without plugins": Shape('root = "/data"\n[debug]\nlevel = "warn"'),
    "v2 names without a version": Shape(NVIDIA.replace("version = 2", ""), refused=r"no version line.*\nAdd version"),
    "v1 names in version 2": since(
        (2,), "names the plugin cri", "version = 2\n[plugins.cri]\nstats_collect_period = 9"
    ),
    "full dump": Shape(DUMP),
    "old cgroup switch turned on": Shape(DUMP.replace("systemd_cgroup = false", "systemd_cgroup = true")),
    "no indentation": Shape("".join(line.lstrip(" ") for line in DUMP.splitlines(True))),
    "v3": since((2,), "only from 2.0", SINGLE_QUOTED, table=V3),
    "v4": since((2, 3), "only from 2.3", SINGLE_QUOTED.replace("version = 3", "version = 4"), table=V3),
    "v5": Shape("version = 5", refused=r"version = 5.*\n.*upgrade"),
    "table in both quote styles": v2(f"[{CRI}]\n[plugins.'{V2}']\n", refused="not valid TOML.*line 3"),
    "parent after child": v2(
        f'[{CRI}.containerd.runtimes.runc.options]\nNoNewKeyring = true\n[debug]\nlevel = "warn"\n'
        f"[{CRI}.containerd.runtimes.runc]\n{RUNC}\n[{CRI}]\nenable_selinux = false  # kept\n"
    ),
    "spread over the file": Shape(
        f'{REGISTRY}[metrics]\naddress = ""\n[{CRI}.containerd.runtimes.runc]\n{RUNC}\n'
        f'[debug]\nlevel = "warn"\n[{CRI}.cni]\nmax_conf_num = 1\n'
    ),
    "only runc options": v2(f"[{CRI}.containerd.runtimes.runc.options]\nSystemdCgroup = true\n"),
    "nvidia without runc": Shape(NVIDIA),
    "nvidia without a type": Shape(NVIDIA.replace(RUNC, "")),
    "another default": Shape(KATA, refused=r"kata the default.*\n.*replace_default"),
    "operator": Shape(OPERATOR + OPERATOR_CDI, refused=r"GPU Operator.*\nRemove"),
    "operator's other runtimes": v2(OPERATOR_CDI),
    "empty imports": Shape("imports = []\n" + DEBIAN),
    "glob that finds nothing": Shape(IMPORTS + DEBIAN),
    "import of itself": Shape('imports = ["config.toml", "/etc/containerd/*.toml"]\n' + DEBIAN),
    "import that is missing": v2('imports = ["gone.toml"]', refused="gone.toml, which does not exist"),
    "import without CRI": Shape(IMPORTS + DUMP.replace("imports = []", ""), {DROP_IN: "[debug]\nlevel = 'warn'\n"}),
    "import with one CRI key": Shape(IMPORTS + NVIDIA, {DROP_IN: REGISTRY}, target=DROP_IN),
    "import of nvidia-ctk": Shape(IMPORTS + DEBIAN, {DROP_IN: NVIDIA}, target=DROP_IN),
    "import, and a root that disables CRI": Shape(
        f'{IMPORTS}disabled_plugins = ["{V2}"]\n{DEBIAN}', {DROP_IN: NVIDIA}, target=DROP_IN
    ),
    "import that disables CRI": Shape(
        IMPORTS + DEBIAN, {DROP_IN: f'disabled_plugins = ["{V2}"]'}, refused="99-nvidia.toml disables the CRI plugin"
    ),
    "root without a version, import in version 3": since(
        (2,), "only from 2.0", IMPORTS, {DROP_IN: SINGLE_QUOTED}, target=DROP_IN, table=V3
    ),
    "relative import": Shape('imports = ["./conf.d/99-nvidia.toml"]\n' + DEBIAN, {DROP_IN: NVIDIA}, target=DROP_IN),
    "relative glob": since(
        (1, 7, 16), "relative glob", 'imports = ["conf.d/*.toml"]\n' + DEBIAN, {DROP_IN: NVIDIA}, target=DROP_IN
    ),
    "cycle of imports": Shape(IMPORTS + DEBIAN, {DROP_IN: f'imports = ["{ROOT}"]\n{NVIDIA}'}, target=DROP_IN),
    "conf.d and config.d": Shape(
        IMPORTS + DEBIAN, {DROP_IN: REGISTRY, "/etc/containerd/config.d/99-nvidia.toml": OPERATOR}, target=DROP_IN
    ),
    "root without a version": Shape(IMPORTS, {DROP_IN: NVIDIA}, target=DROP_IN),
    "newer import": Shape(
        IMPORTS + DEBIAN,
        {DROP_IN: NVIDIA.replace(V2, V3).replace("version = 2", "version = 4")},
        refused="99-nvidia.toml is in config version 4",
    ),
    "lower-case systemdCgroup": Shape(DUMP.replace("SystemdCgroup", "systemdCgroup")),
    "runc.v1": Shape(DUMP.replace("runc.v2", "runc.v1")),
    "mirrors": v2(MIRRORS),
    "mirrors with config_path": Shape(REGISTRY + MIRRORS, refused="mirrors is set together with registry.config_path"),
    "k3s": Shape("# File generated by k3s. DO NOT EDIT.\n" + DEBIAN, refused="generated by k3s"),
    "k0s": Shape("# k0s_managed=true\n" + DEBIAN, refused="generated by k0s"),
    "inline options": v2(f"[{CRI}.containerd.runtimes.runc]\n{RUNC}\noptions = {{ IoUid = 0 }}\n"),
    "inline runtimes": v2(f"[{CRI}.containerd]\nruntimes = {{ runc = {{ {RUNC} }} }}\n"),
    "dotted keys elsewhere": v2(f'debug.level = "warn"\n[{CRI}]\ncni.max_conf_num = 1\n'),
    "dotted runtimes": v2(f"[{CRI}]\ncontainerd.runtimes.runc.{RUNC}\n"),
    "dotted from the root": v2(f'{CRI}.containerd.runtimes.runc.{RUNC}\nroot = "/data"\n'),
    "bom": Shape("\ufeff" + DEBIAN),
    "crlf": Shape(DUMP.replace("\n", "\r\n")),
    "no final newline": Shape(DEBIAN.rstrip()),
    "markup": Shape("<html>404</html>", refused="not valid TOML.*line 1", fatal=True),
    "open string": v2(f'password = "{SECRET}\n', refused="not valid TOML.*line 2", fatal=True),
    "no equals sign": v2(f"password {SECRET}\n", refused="not valid TOML.*line 2", fatal=True),
    "duplicate key": v2("[debug]\nlevel = 'a'\nlevel = 'b'\n", refused="not valid TOML.*(line 4|level)", fatal=True),
}


# These are for containerd 2 alone.
NEWER_TABLES = SINGLE_QUOTED.replace("version = 3", "version = 2")
OLD_SHIM = NVIDIA.replace("runc.v2", "runc.v1") + f'[{CRI}.containerd]\ndefault_runtime_name = "nvidia"\n'
OTHER_NAME = NVIDIA.replace("runtimes.nvidia", "runtimes.gpu") + f'[{CRI}.containerd]\ndefault_runtime_name = "gpu"\n'
