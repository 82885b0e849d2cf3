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
    "meson": "", "ninja": "",
}


def dev(folder, command, missing, drivers=(), conflict="nothing"):
    """Returns the result, and the words of the installations that took place."""
    if subprocess.run(["bwrap", "--ro-bind", "/", "/", "true"], capture_output=True).returncode:
        pytest.skip("bubblewrap can't make a sandbox here")
    if not all(Path("/usr/bin", tool).exists() for tool in TOOLS):
        pytest.skip("./dev installs packages on Debian alone")

    shutil.copy(ROOT / "dev", folder)
    for name, text in {**TOOLS, "_build/gpudev/cli/gpudev": "echo ran"}.items():
        write(folder / name, f"#!/bin/sh\n{text}")
        (folder / name).chmod(0o755)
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
