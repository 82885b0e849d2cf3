"""The Debian packages. They are unpacked, since a test may not install into this machine."""

import re
import shutil
import sys

import pytest

from installs import PACKAGER, check_first_steps, forget_the_build, run, version
from machine import ROOT

pytestmark = pytest.mark.skipif(not shutil.which("dh"), reason="debhelper is not installed")

MONITOR = "local.gpudev.Monitor"
CONTENTS = {
    "libgpudev-1.0-0": ["libgpudev-1.0.so.0", "gpudev-probe"],
    "libgpudev-1.0-dev": ["libgpudev-1.0.so", "gpudev.h", "gpudev-1.0.pc", "Gpu-1.0.gir",
                          "gpudev-1.0.vapi"],
    "gir1.2-gpu-1.0": ["Gpu-1.0.typelib"],
    "python3-gpudev": ["python3/dist-packages/gi/overrides/Gpu.py", "Gpu.pyi"],
    "gpudev": ["usr/bin/gpudev", "gpudev.1.gz", "completions/gpudev", "h100.json"],
    "gpudev-monitor": ["usr/bin/gpudev-monitor", "gpudev-monitor.1.gz", f"{MONITOR}.desktop",
                       f"apps/{MONITOR}.svg", f"glib-2.0/schemas/{MONITOR}.gschema.xml",
                       *(f"monitor/{path.name}" for path in (ROOT / "monitor").glob("*.*")
                         if path.name != "meson.build")],
}


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run(PACKAGER, "deb", folder, cwd=folder, DEB_BUILD_OPTIONS="noopt noautodbgsym parallel=2")
    return {path.name.split("_")[0]: path for path in folder.iterdir()}


def field(package, name):
    return run("dpkg-deb", "--field", package, name, cwd=package.parent).strip()


def test_the_packages_have_the_projects_version(packages):
    assert {name: field(path, "Version") for name, path in packages.items()} == dict.fromkeys(
        CONTENTS, version())


@pytest.mark.parametrize("name", CONTENTS)
def test_each_file_is_in_its_package(packages, name, tmp_path):
    run("dpkg-deb", "--extract", packages[name], ".", cwd=tmp_path)
    found = {str(path) for path in tmp_path.rglob("*")}
    for wanted in CONTENTS[name]:
        assert any(path.endswith(f"/{wanted}") for path in found), wanted


@pytest.mark.parametrize("name", ["python3-gpudev", "gpudev-monitor"])
def test_removal_takes_the_bytecode_too(packages, name, tmp_path):
    assert "py3clean" in run("dpkg-deb", "--info", packages[name], "prerm", cwd=tmp_path)


@pytest.mark.skipif(not shutil.which("desktop-file-validate"),
                    reason="desktop-file-utils is not installed")
def test_the_desktop_file_is_valid(packages, tmp_path):
    run("dpkg-deb", "--extract", packages["gpudev-monitor"], ".", cwd=tmp_path)
    path = tmp_path / f"usr/share/applications/{MONITOR}.desktop"
    assert run("desktop-file-validate", path, cwd=tmp_path) == ""
    assert f"\nIcon={MONITOR}\n" in path.read_text()


def test_what_is_opened_at_run_time_is_only_recommended(packages):
    needed, recommended = (field(packages["libgpudev-1.0-0"], name)
                           for name in ("Depends", "Recommends"))
    # Debian 13 has renamed GLib's package, for its 64-bit times.
    assert set(re.findall(r"(?:^|, )([^ ,]+)", needed.replace("t64", ""))) == {
        "libc6", "libglib2.0-0", "libjson-c5", "libudev1"}
    for name in ("libopencl1", "libvulkan1", "pci.ids", "libdrm-common"):
        assert name in recommended


def test_the_unpacked_packages_run(machine, packages):
    root = machine.folder / "unpacked"
    for package in packages.values():
        run("dpkg-deb", "--extract", package, root, cwd=machine.folder)
    libraries = next(root.rglob("libgpudev-1.0.so.0")).parent
    machine.h100()
    forget_the_build(machine)
    machine.env.update(LD_LIBRARY_PATH=f"{machine.lib}:{libraries}",
                       GI_TYPELIB_PATH=str(libraries / "girepository-1.0"),
                       PYTHONPATH=str(root / "usr/lib/python3/dist-packages"))
    check_first_steps(machine, sys.executable, root / "usr/bin/gpudev")

    # The monitor has loaded all of its files by the time that it reads its arguments.
    assert "[SNAPSHOT]" in machine.run(root / "usr/bin/gpudev-monitor", "--help").stdout
