"""Programs that were written for a released gpudev, and built against it, keep working."""

import os
import subprocess
from xml.etree.ElementTree import parse

import pytest

import examples
from machine import BUILD, ROOT

RELEASE = "bbd2fa6"  # 0.1.0
C = "{http://www.gtk.org/introspection/c/1.0}"
CORE = "{http://www.gtk.org/introspection/core/1.0}"


def run(*command, cwd, **env):
    result = subprocess.run(command, cwd=cwd, env={**os.environ, **env}, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout[-5000:]
    return result.stdout


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The release's sources, installed into their folder "prefix"."""
    if subprocess.run(["git", "cat-file", "-e", RELEASE], cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"this checkout does not have the commit {RELEASE}")
    folder = tmp_path_factory.mktemp("release")
    run("sh", "-ec", f"git archive {RELEASE} | tar -x -C '{folder}'", cwd=ROOT)
    run("meson", "setup", "build", f"--prefix={folder}/prefix", "--libdir=lib", "--buildtype=plain",
        cwd=folder)
    run("meson", "install", "-C", "build", cwd=folder)
    return folder


def build_examples(release, name, **env):
    run("meson", "setup", name, "--buildtype=plain", cwd=release / "bindings-examples", **env)
    run("ninja", "-C", name, cwd=release / "bindings-examples", **env)
    return release / "bindings-examples" / name


def test_its_binaries_run_on_this_library(machine, release):
    built = build_examples(release, "old", PKG_CONFIG_PATH=f"{release}/prefix/lib/pkgconfig",
                           XDG_DATA_DIRS=f"{release}/prefix/share:/usr/share")
    machine.real_icd("pocl").cuda()
    machine.nvml()
    machine.env["LD_BIND_NOW"] = "1"
    for program in (built / "list-c", release / "prefix/bin/gpudev"):
        assert f"{BUILD}/gpudev/libgpudev" in machine.run("ldd", program).stdout
    examples.run_all(machine, release / "bindings-examples", built)
    assert "cuda:0" in machine.run(release / "prefix/bin/gpudev").stdout


def test_its_examples_build_against_this_library(machine, release):
    prefix = machine.folder / "prefix"
    run("meson", "install", "--no-rebuild", "--destdir", prefix, cwd=BUILD)
    built = build_examples(release, "new",
                           PKG_CONFIG_PATH=str(next(prefix.rglob("gpudev-1.0.pc")).parent),
                           XDG_DATA_DIRS=f"{next(prefix.rglob('vala')).parent}:/usr/share")
    machine.real_icd("pocl").cuda()
    machine.nvml()
    examples.run_all(machine, release / "bindings-examples", built)


def test_its_library_knows_this_probe_for_another_version(machine, release):
    """As after an upgrade, in a program that is still running."""
    (machine.lib / "probe").mkdir()
    (machine.lib / "probe/gpudev-probe").symlink_to(BUILD / "gpudev/probe/gpudev-probe")
    (machine.lib / "libgpudev-1.0.so.0").write_bytes(
        (release / "prefix/lib/libgpudev-1.0.so.0").read_bytes())
    assert "version-mismatch" in machine.run(release / "prefix/bin/gpudev").stdout


def public_names(gir):
    """Maps each function, type, constant, property and signal to the version that added it."""
    names = {}
    for top in parse(gir).iterfind(f"{CORE}namespace/*"):
        for node in (top, *top):
            name = node.get(f"{C}identifier") or node.get("name")
            if name and not node.tag.endswith(("}field", "}implements", "}prerequisite", "}type")):
                since = node.get("version") or top.get("version")
                if node.tag.endswith("}member") and "Since 0." in node.findtext(f"{CORE}doc", ""):
                    since = "in its text"
                if not top.get("name", "").endswith("Class"):
                    names[top.get("name"), name] = since
    return names


def test_no_name_has_gone_and_each_new_one_says_since_when(release):
    old = public_names(release / "build/gpudev/Gpu-1.0.gir")
    new = public_names(BUILD / "gpudev/Gpu-1.0.gir")
    assert set(old) - set(new) == set()
    assert [name for name in set(new) - set(old) if new[name] is None] == []
