"""Programs that were written for a released gpudev, and built against it, keep working."""

import functools
import os
import re
import subprocess
from xml.etree.ElementTree import parse

import pytest

import examples
from machine import BUILD, ROOT, Machine

RELEASES = {"0.1.0": "bbd2fa6", "0.2.0": "6a20d91"}
NEWEST, NEXT = "0.2.0", "0.3"
C = "{http://www.gtk.org/introspection/c/1.0}"
CORE = "{http://www.gtk.org/introspection/core/1.0}"


def run(*command, cwd, **env):
    result = subprocess.run(command, cwd=cwd, env={**os.environ, **env}, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout[-5000:]
    return result.stdout


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    """Gives a release's sources, installed into their folder "prefix"."""
    @functools.cache
    def install(version):
        commit = RELEASES[version]
        if subprocess.run(["git", "cat-file", "-e", commit], cwd=ROOT,
                          capture_output=True).returncode:
            pytest.skip(f"this checkout does not have the commit {commit}")
        folder = tmp_path_factory.mktemp("release")
        run("sh", "-ec", f"git archive {commit} | tar -x -C '{folder}'", cwd=ROOT)
        run("meson", "setup", "build", f"--prefix={folder}/prefix", "--libdir=lib",
            "--buildtype=plain", cwd=folder)
        run("meson", "install", "-C", "build", cwd=folder)
        return folder
    return install


@pytest.fixture
def release(install):
    return install(NEWEST)


def build_examples(release, name, **env):
    run("meson", "setup", name, "--buildtype=plain", cwd=release / "bindings-examples", **env)
    run("ninja", "-C", name, cwd=release / "bindings-examples", **env)
    return release / "bindings-examples" / name


@pytest.mark.parametrize("version", RELEASES)
def test_its_binaries_run_on_this_library(machine, install, version):
    release = install(version)
    built = build_examples(release, "old", PKG_CONFIG_PATH=f"{release}/prefix/lib/pkgconfig",
                           XDG_DATA_DIRS=f"{release}/prefix/share:/usr/share")
    machine.real_icd("pocl").cuda()
    machine.nvml()
    machine.env["LD_BIND_NOW"] = "1"
    for program in (built / "list-c", release / "prefix/bin/gpudev"):
        assert f"{BUILD}/gpudev/libgpudev" in machine.run("ldd", program).stdout
    examples.run_all(machine, release / "bindings-examples", built)
    assert "cuda:0" in machine.run(release / "prefix/bin/gpudev").stdout


@pytest.mark.parametrize("arguments, expected", [
    ("show cuda:0", "warp-size"), ("get cuda:0 power memory-used", "412.5\n21474836480\n"),
    ("cards", "pci:0000:00:06.0"), ("monitor --once", "20.0/79.6 GiB"),
    ("monitor --once --csv --fields energy,power", ",5000,412.5"), ("check", "Nothing was found"),
    ("pick", "GPU-"), ("topology", "0000:00:06.0"), ("metrics", "gpudev_power_watts{"),
    ("--json", '"warp-size": 32')])
def test_its_command_runs_on_this_library(machine, release, arguments, expected):
    machine.h100()[2].device({"energy": 5000000})
    machine.env["LD_BIND_NOW"] = "1"
    result = machine.run(release / "prefix/bin/gpudev", *arguments.split())
    assert expected in result.stdout and result.stderr == ""


def test_the_code_blocks_of_its_manual_run_on_this_library(machine, release):
    blocks = list(examples.list_blocks(release))
    assert len(blocks) > 15
    for name, language, code in blocks:
        examples.run_block(Machine(machine.folder / name), release, language, code)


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
                text = re.search(r"Since (0\.\d+)", node.findtext(f"{CORE}doc", ""))
                if node.tag.endswith("}member") and text:
                    since = text[1]
                if not top.get("name", "").endswith("Class"):
                    names[top.get("name"), name] = since
    return names


def test_no_name_has_gone_and_each_new_one_says_since_when(release):
    old = public_names(release / "build/gpudev/Gpu-1.0.gir")
    new = public_names(BUILD / "gpudev/Gpu-1.0.gir")
    assert set(old) - set(new) == set()
    assert [name for name in set(new) - set(old) if new[name] != NEXT] == []


def list_declarations(gir):
    """Maps each function to its C types and who owns them, and each member to its number."""
    def describe(node):
        return node.get("value") or [(part.get(f"{C}type"), part.get("transfer-ownership"))
                                     for part in node.iter() if part.get(f"{C}type")
                                     or part.get("transfer-ownership")]

    return {node.get(f"{C}identifier"): describe(node) for node in parse(gir).iter()
            if node.get(f"{C}identifier")}


def test_no_function_or_member_has_changed(release):
    old = list_declarations(release / "build/gpudev/Gpu-1.0.gir")
    new = list_declarations(BUILD / "gpudev/Gpu-1.0.gir")
    assert len(old) > 500 and [name for name in old if old[name] != new.get(name)] == []
