"""Programs that were written for a released gpudev, and built against it, keep working."""

import functools
import os
import subprocess

import pytest

import examples
from machine import BUILD, ROOT, Machine

RELEASES = {"0.1.0": "bbd2fa6", "0.2.0": "6a20d91"}
NEWEST = "0.2.0"


def run(*command, cwd, **env):
    """With the system's compiler, for which the releases were written."""
    result = subprocess.run(command, cwd=cwd, env={**os.environ, "CC": "/usr/bin/gcc", **env},
                            text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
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
