"""What ./dev installs. It runs in a read-only sandbox, where Debian's tools are made up."""

import shutil
import subprocess
from pathlib import Path

import pytest

from machine import ROOT, write

POCL, LAVAPIPE = "pocl-opencl-icd", "mesa-vulkan-drivers"
OPENCL_DRIVER, VULKAN_DRIVER = "etc/OpenCL/vendors/amd.icd", "etc/vulkan/icd.d/nvidia.json"

# As in apt, an installation removes what is in its way unless it is told not to.
TOOLS = {
    "dpkg-query": 'case " $MISSING " in *" $3 "*) exit 1 ;; *) echo installed ;; esac',
    "apt-get": '''
        [ "$1" = install ] || exit 0
        case "$* " in
        *--simulate*" $CONFLICT "*) echo "Remv rocm-opencl-icd [6.1]" ;;
        *--simulate*) ;;
        *--no-remove*" $CONFLICT "*) echo "E: remove is disabled." >&2; exit 100 ;;
        *" $CONFLICT "*) echo "removed rocm-opencl-icd" >>log ;;
        *) echo "$*" >>log ;;
        esac''',
    "meson": "", "ninja": "", "gcc": "echo gcc 16.1.0",
}

BUILD_TOOLS = {f"bin/{name}": "" for name in ("cc", "ninja", "pkg-config", "python3")}


@pytest.fixture(scope="module", autouse=True)
def bubblewrap():
    if subprocess.run(["bwrap", "--ro-bind", "/", "/", "true"], capture_output=True).returncode:
        pytest.skip("bubblewrap can't make a sandbox here")


def write_script(path, text):
    write(path, f"#!/bin/sh\n{text}")
    path.chmod(0o755)


def copy_dev(folder):
    shutil.copy(ROOT / "dev", folder)
    shutil.copytree(ROOT / "scripts", folder / "scripts")


def dev(folder, command, missing, drivers=(), conflict="nothing"):
    """Returns the result, and the words of the installations that took place."""
    if not all(Path("/usr/bin", tool).exists() for tool in TOOLS):
        pytest.skip("./dev installs packages on Debian alone")

    copy_dev(folder)
    for name, text in {**TOOLS, "_build/gpudev/cli/gpudev": "echo ran"}.items():
        write_script(folder / name, text)
    for name in ("log", "etc/passwd", *drivers):
        write(folder / name, "")

    mounts = ["--ro-bind", folder / "etc", "/etc", "--tmpfs", "/usr/local"]
    mounts += ["--ro-bind", "/etc/alternatives", "/etc/alternatives"]
    (folder / "etc/alternatives").mkdir()
    if Path("/usr/share/vulkan").exists():
        mounts += ["--tmpfs", "/usr/share/vulkan"]
    for tool in TOOLS:
        mounts += ["--ro-bind", folder / tool, Path("/usr/bin", tool).resolve()]
    result = subprocess.run(
        ["bwrap", "--unshare-user", "--unshare-net", "--uid", "0", "--ro-bind", "/", "/", "--dev",
         "/dev", "--bind", folder, folder, *mounts, folder / "dev", command],
        env={"PATH": "/usr/bin", "MISSING": " ".join(missing), "CONFLICT": conflict},
        capture_output=True, text=True)
    return result, set((folder / "log").read_text().split())


@pytest.mark.parametrize("drivers, added", [
    ([], {POCL, LAVAPIPE}), ([OPENCL_DRIVER], {LAVAPIPE}), ([VULKAN_DRIVER], {POCL}),
    ([OPENCL_DRIVER, VULKAN_DRIVER], set())])
def test_a_cpu_driver_is_added_only_where_its_api_has_none(tmp_path, drivers, added):
    result, installed = dev(tmp_path, "run", ["valac", POCL, LAVAPIPE], drivers)
    assert result.stdout == "ran\n", result.stderr
    assert installed & {"valac", POCL, LAVAPIPE} == {"valac", *added}


@pytest.mark.parametrize("command, package", [("run", "valac"), ("test", POCL), ("lint", "flake8")])
def test_no_package_is_removed(tmp_path, command, package):
    result, installed = dev(tmp_path, command, [package], [OPENCL_DRIVER], conflict=package)
    assert (result.returncode, result.stdout, installed) == (1, "", set())
    assert "would have removed: rocm-opencl-icd\n" in result.stderr


def test_gpudev_runs_without_a_cpu_driver_that_is_refused(tmp_path):
    result, installed = dev(tmp_path, "run", [POCL], [VULKAN_DRIVER], conflict=POCL)
    assert (result.stdout, installed) == ("ran\n", set())
    assert "no OpenCL driver" in result.stderr


def run_elsewhere(folder, tools):
    """./dev run, on a system with no dpkg. Its /usr/bin is bin/, and the user has own/ as well."""
    copy_dev(folder)
    for name, text in {**tools, "_build/gpudev/cli/gpudev": "echo ran"}.items():
        write_script(folder / name, text)
    for name in ("bash", "cat", "dirname", "env", "sh", "sort", "mkdir", "chmod", "mv", "uname"):
        shutil.copy(shutil.which(name), folder / "bin" / name)
    return subprocess.run(
        ["bwrap", "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "--dev", "/dev",
         "--bind", folder, folder, "--ro-bind", folder / "bin", "/usr/bin", folder / "dev", "run"],
        env={"PATH": f"{folder}/own:/usr/bin"}, capture_output=True, text=True)


def test_elsewhere_one_message_names_all_that_is_missing(tmp_path):
    result = run_elsewhere(tmp_path, {
        "bin/cc": "exit 1", "bin/python3": "", "bin/pkg-config": '[ "$2" = gio-2.0 ]'})
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(
        "The build lacks: meson ninja json-c libudev libdrm vulkan OpenCL-Headers\n")
    assert "dnf install gcc meson" in result.stderr and "pacman -S --needed gcc" in result.stderr


@pytest.mark.parametrize("versions, used", [
    ({"bin": "0.61.2", "own": "1.4.0"}, "own"), ({"bin": "1.10.0", "own": "1.4.0"}, "bin"),
    ({"bin": "1.0.1"}, "bin"), ({"own": "1.4.0"}, "own")])
def test_the_newer_meson_is_used(tmp_path, versions, used):
    tools = {**BUILD_TOOLS, "bin/gcc": "echo gcc 16.1.0"}
    for place, version in versions.items():
        tools[f"{place}/meson"] = f'[ $1 = setup ] && echo {place} >log || echo {version}'
    result = run_elsewhere(tmp_path, tools)
    assert result.stdout == "ran\n", result.stderr
    assert (tmp_path / "log").read_text() == f"{used}\n"


def build_with(folder, compilers):
    """Returns the result, and what the compiler that Meson finds says of itself."""
    meson = "[ $1 = setup ] && cc >log || echo 1.0.1"
    write(folder / "log", b"")
    result = run_elsewhere(folder, {**BUILD_TOOLS, "bin/meson": meson, **compilers})
    return result, (folder / "log").read_text()


@pytest.mark.parametrize("new", ["bin/gcc-16", "own/gcc"])
def test_the_systems_old_compiler_does_not_hide_a_new_one(tmp_path, new):
    result, said = build_with(tmp_path, {"bin/gcc": "echo gcc 12.2.0", new: "echo gcc 16.2.0"})
    assert (result.stdout, said) == ("ran\n", "gcc 16.2.0\n")


def test_an_old_compiler_is_refused_with_a_way_out(tmp_path):
    result, said = build_with(tmp_path, {"bin/gcc": "echo gcc 12.2.0"})
    assert (result.returncode, result.stdout, said) == (1, "", "")
    assert "needs GCC 16" in result.stderr and "micromamba" in result.stderr
