"""What a driver consists of, whether the installer or a package brings it."""

MODULES = ("nvidia", "nvidia-uvm")
# Each library's source in the stand-ins' folder.
LIBRARIES = {"libnvidia-ml": "libnvml.c", "libcuda": "libcuda.c"}


# As in NVIDIA's file, the installer fills in the words that begin with two underscores.
TEMPLATE = """\
PACKAGE_NAME="nvidia"
PACKAGE_VERSION="__VERSION_STRING"
AUTOINSTALL="yes"
MAKE[0]="'make' -j__JOBS NV_EXCLUDE_BUILD_MODULES='__EXCLUDE_MODULES' KERNEL_UNAME=${kernelver} modules"
__DKMS_MODULES
"""
# It turns each C file into a module that only modinfo can use, and needs no more of the headers than that they exist.
MAKEFILE = """\
CODE = $(shell echo $(KERNEL_UNAME) | awk -F. '{print $$1 * 100 + $$2}')
modules: /lib/modules/$(KERNEL_UNAME)/build/Makefile
\tfor c in *.c; do gcc -c -DRELEASE='"$(KERNEL_UNAME)"' -DKERNEL_CODE=$(CODE) -o $${c%.c}.ko $$c || exit; done
clean:
\trm -f *.ko
"""


def module_source(version: str, *, is_open: bool) -> dict[str, str]:
    """Return the files of /usr/src/nvidia-VERSION."""
    facts = f"version={version}\\0license={'Dual MIT/GPL' if is_open else 'NVIDIA'}\\0vermagic="
    code = f'const char about[] __attribute__((section(".modinfo"))) = "{facts}" RELEASE " SMP";\n'
    if int(version.partition(".")[0]) >= 555:
        code += '#if KERNEL_CODE < 415\n#error "This driver does not support kernels older than Linux 4.15!"\n#endif\n'
    listed = "".join(
        f'BUILT_MODULE_NAME[{number}]="{name}"\nDEST_MODULE_LOCATION[{number}]="/kernel/drivers/video"\n'
        for number, name in enumerate(MODULES)
    )
    config = TEMPLATE
    for blank, value in {"VERSION_STRING": version, "JOBS": "1", "EXCLUDE_MODULES": "", "DKMS_MODULES": listed}.items():
        config = config.replace(f"__{blank}", value)
    return {"dkms.conf": config, "Makefile": MAKEFILE, **{f"{name}.c": code for name in MODULES}}


def unpacked(version: str) -> dict[str, str]:
    """Return what --extract-only leaves."""
    files = {".manifest": f"NVIDIA Accelerated Graphics Driver for Linux-x86_64\n{version}\n \n{' '.join(MODULES)}\n"}
    for folder in ("kernel", "kernel-open"):
        source = {**module_source(version, is_open=folder == "kernel-open"), "dkms.conf": TEMPLATE}
        files |= {f"{folder}/{name}": text for name, text in source.items()}
    return files


def compiler(soname: str, source: str | None, target: str) -> list[str]:
    """Return the command that makes a library. It names a compiler that every host has, even one without cc."""
    return ["gcc-12", "-shared", "-fPIC", "-xc", source or "/dev/null", f"-Wl,-soname,{soname}", "-o", target]
