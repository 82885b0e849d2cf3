"""Meson's and CMake's routes to gpudev, each from outside the checkout."""

import shutil
import sys

import pytest

import examples
from installs import PACKAGER, code_block, run
from language import PRINT_A_LABEL, add_made_up_translation, marked, use_made_up_locale
from machine import ROOT


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that changes that are not committed are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    run(PACKAGER, "repository", folder, cwd=folder)
    return folder


@pytest.fixture
def outside(machine):
    machine.real_icd("pocl").cuda()
    machine.nvml()
    shutil.copytree(ROOT / "bindings-examples", machine.folder / "examples")
    return machine


def build_and_run_examples(machine, libraries, typelibs, python, **build_env):
    folder = machine.folder / "examples"
    run("meson", "setup", "build", "--buildtype=plain", cwd=folder, **build_env)
    run("ninja", "-C", "build", cwd=folder, **build_env)
    machine.env.update(LD_LIBRARY_PATH=f"{machine.lib}:{libraries}", GI_TYPELIB_PATH=str(typelibs),
                       PYTHONPATH=str(python))
    examples.run_all(machine, folder, folder / "build")


def install(machine, source):
    prefix = machine.folder / "prefix"
    run("meson", "setup", "build", f"--prefix={prefix}", "--buildtype=plain", cwd=source)
    run("meson", "install", "-C", "build", cwd=source)
    shutil.rmtree(source)
    return prefix


def use_prefix(machine, prefix):
    libraries = next(prefix.rglob("libgpudev-1.0.so.0")).parent
    build_and_run_examples(
        machine, libraries, libraries / "girepository-1.0", next(prefix.rglob("Gpu.py")).parents[2],
        PKG_CONFIG_PATH=str(libraries / "pkgconfig"), XDG_DATA_DIRS=f"{prefix}/share:/usr/share")


def use_cmake(machine, prefix):
    folder = machine.folder / "cmake"
    folder.mkdir()
    (folder / "CMakeLists.txt").write_text(code_block("docs/getting-started.md", "cmake"))
    (folder / "main.c").write_text(code_block("docs/getting-started.md", "c"))
    run("cmake", "-B", "build", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)
    run("cmake", "--build", "build", cwd=folder)
    result = machine.run(folder / "build/app", env={"LD_LIBRARY_PATH": str(machine.lib)})
    assert result.stdout == "NVIDIA H100 80GB HBM3 32\n"


def test_a_tarball_in_a_prefix_that_is_moved(outside, repository):
    run("meson", "setup", outside.folder / "dist", cwd=repository)
    run("meson", "dist", "--no-tests", cwd=outside.folder / "dist")
    shutil.unpack_archive(next(outside.folder.glob("dist/meson-dist/*.tar.xz")), outside.folder)
    source = next(outside.folder.glob("gpudev-*"))
    add_made_up_translation(source)
    prefix = install(outside, source)
    prefix = prefix.rename(outside.folder / "moved")

    for name in ("libexec/gpudev-probe", "gpudev-1.0/gpudev/gpudev.h", "Gpu-1.0.gir", "Gpu.pyi",
                 "gpudev-1.0.vapi", "man1/gpudev.1", "completions/gpudev", "snapshots/h100.json"):
        assert list(prefix.rglob(name)), name
    assert not list(prefix.rglob("*-private.h"))
    assert "cuda:0" in outside.run(prefix / "bin/gpudev",
                                   env={"LD_LIBRARY_PATH": str(outside.lib)}).stdout
    use_prefix(outside, prefix)
    use_cmake(outside, prefix)
    use_made_up_locale(outside)
    assert outside.run(sys.executable, "-c", PRINT_A_LABEL).stdout == marked("NPU")


def test_a_subproject(outside, repository):
    folder = outside.folder / "examples"
    (folder / "subprojects").mkdir()
    (folder / "subprojects/gpudev.wrap").write_text(
        f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = HEAD\n")
    built = folder / "build/subprojects/gpudev/gpudev"
    build_and_run_examples(outside, built, built, folder / "subprojects/gpudev/gpudev/python")
