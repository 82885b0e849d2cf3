"""Makes the guest's initramfs, from Debian's unpacked packages and the gpudev just built."""

import lzma
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

from machine import BUILD, ROOT

HERE = Path(__file__).resolve().parent
PACKAGES = ROOT / "_build-tools" / (os.environ.get("GPUDEV_KERNEL") or "linux-image-amd64")
QEMU = "qemu-system-x86_64"

# The library finds its probe as it does in the build folder, so these keep their places.
BUILT = ["gpudev/cli/gpudev", "gpudev/probe/gpudev-probe", "gpudev/libgpudev-1.0.so.0"]


def find_obstacle():
    """Says why no guest can run here, or returns None."""
    if platform.machine() != "x86_64":
        return "the guest is an x86-64 machine, and runs the programs of this build"
    if not PACKAGES.is_dir():
        return f"{PACKAGES.name} is not unpacked; ./dev test fetches it, on Debian"
    for tool in QEMU, "make", "setpriv", "bwrap":
        if shutil.which(tool) is None:
            return f"{tool} is not here; ./dev test installs it"
    return None


def find_kernel():
    [kernel] = PACKAGES.glob("boot/vmlinuz-*")
    return kernel


def find_release():
    return find_kernel().name.removeprefix("vmlinuz-")


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def add_program(tree, source, name):
    """Copies a program, and the system's libraries that it needs."""
    copy(source, tree / name)
    for library in re.findall(r"(/\S+) \(0x", run("ldd", source)):
        if "libgpudev" not in library:
            copy(library, tree / library.lstrip("/"))


def build_module(folder):
    shutil.copytree(HERE / "module", folder)
    headers = PACKAGES / f"usr/src/linux-headers-{find_release()}"
    [common] = PACKAGES.glob("usr/src/linux-headers-*-common")

    # The headers' own Makefile looks for the common one in /usr/src. BTF would need pahole.
    run("make", "-C", headers, "-f", common / "Makefile", f"M={folder}",
        "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules")
    return folder / "made-up-gpu.ko"


def name_module(path):
    return path.name.split(".")[0].replace("-", "_")


def add_modules(tree, made_up):
    """Copies the drivers that the tests load, and the modules that those depend on."""
    files = {name_module(path): path for path in [made_up, *PACKAGES.glob("**/kernel/**/*.ko*")]}
    folder = tree / "lib/modules" / find_release()
    folder.mkdir(parents=True)

    wanted = ["made_up_gpu", "bochs", "vfio_pci", "button"]
    while wanted:
        path = files[wanted.pop().replace("-", "_")]
        content = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
        (folder / f"{name_module(path)}.ko").write_bytes(content)
        needs = re.search(rb"\0depends=([^\0]*)", content)[1].decode()
        wanted += filter(None, needs.split(","))


def find_packaged(name):
    """Newer packages have moved from /bin to /usr/bin."""
    return shutil.which(name, path=f"{PACKAGES}/bin:{PACKAGES}/usr/bin")


def make_initramfs(folder):
    tree, archive = folder / "tree", folder / "initramfs"
    busybox = find_packaged("busybox")

    copy(HERE / "init", tree / "init")
    copy(busybox, tree / "bin/busybox")
    (tree / "bin/sh").symlink_to("busybox")

    # One program is both, and goes by the name that it was called by.
    add_program(tree, find_packaged("udevadm"), "bin/udevadm")
    (tree / "bin/systemd-udevd").symlink_to("udevadm")

    for name in BUILT:
        add_program(tree, BUILD / name, name)
    add_program(tree, BUILD / "tests/kernel/watch-cards", "bin/watch-cards")
    add_program(tree, BUILD / "tests/fakes/nvml.so", "fakes/libnvidia-ml.so.1")
    add_program(tree, shutil.which("bwrap"), "bin/bwrap")
    add_modules(tree, build_module(folder / "module"))

    names = "".join(f"{path.relative_to(tree)}\n" for path in sorted(tree.rglob("*")))
    run(busybox, "cpio", "-o", "-H", "newc", "-R", "0:0", "-F", archive, input=names, cwd=tree)
    return archive
