"""The ways in which others get gpudev, each from outside the checkout."""

import os
import shutil
import subprocess

import pytest

import examples
from machine import ROOT


def run(*command, cwd, **env):
    result = subprocess.run(command, cwd=cwd, env={**os.environ, **env}, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout[-5000:]
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that changes that are not committed are tested too."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard",
                    cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("sh", "-ec", "git init -q; git add -A; git -c user.name=test -c user.email=test@invalid "
        "-c commit.gpgsign=false commit -qm test", cwd=folder)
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


def test_a_tarball_in_a_prefix_that_is_moved(outside, repository):
    run("meson", "setup", outside.folder / "dist", cwd=repository)
    run("meson", "dist", "--no-tests", cwd=outside.folder / "dist")
    shutil.unpack_archive(next(outside.folder.glob("dist/meson-dist/*.tar.xz")), outside.folder)
    prefix = install(outside, next(outside.folder.glob("gpudev-*")))
    prefix = prefix.rename(outside.folder / "moved")

    for name in ("libexec/gpudev-probe", "gpudev-1.0/gpudev/gpudev.h", "Gpu-1.0.gir", "Gpu.pyi",
                 "gpudev-1.0.vapi", "man1/gpudev.1", "completions/gpudev", "snapshots/h100.json"):
        assert list(prefix.rglob(name)), name
    assert not list(prefix.rglob("*-private.h"))
    assert "cuda:0" in outside.run(prefix / "bin/gpudev",
                                   env={"LD_LIBRARY_PATH": str(outside.lib)}).stdout
    use_prefix(outside, prefix)


def test_a_clone(outside, repository):
    run("git", "clone", "-q", repository.as_uri(), "clone", cwd=outside.folder)
    use_prefix(outside, install(outside, outside.folder / "clone"))


def test_a_subproject(outside, repository):
    folder = outside.folder / "examples"
    (folder / "subprojects").mkdir()
    (folder / "subprojects/gpudev.wrap").write_text(
        f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = HEAD\n")
    built = folder / "build/subprojects/gpudev/gpudev"
    build_and_run_examples(outside, built, built, folder / "subprojects/gpudev/gpudev/python")
