"""The file of ./dev portable, in a root that has nothing but glibc and two fake drivers.
./dev oldest runs this, and names the folder of the oldest glibc in GPUDEV_GLIBC."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from machine import ADDRESS, BUILD, give_own_uuids
from programs import find_probes, wait_until
from sandbox import bind

PORTABLE = BUILD / "packaging/portable/gpudev"
GLIBC = Path(os.environ.get("GPUDEV_GLIBC", "/lib/x86_64-linux-gnu"))
LIBRARIES = {"libc.so.6", "libm.so.6", "ld-linux-x86-64.so.2"}
NAME, TOO_FEW = "H100", 75

# Each command's arguments, and a part of its answer that comes from a driver or from sysfs.
COMMANDS = {
    "list": ([], NAME), "show": (["cuda:0"], NAME), "get": (["cuda:0", "warp-size"], "32"),
    "cards": ([], ADDRESS), "monitor": (["--once"], " W"),
    "check": (["-n", "1"], "wrong with 1 card"),
    "pick": ([], "GPU-"), "run": (["--", "/gpudev", "get", "cuda:0", "name"], NAME),
    "topology": ([], ADDRESS), "metrics": ([], "gpudev_power_watts{"),
    "diff": (["a.json", "b.json"], "warp-size"), "fields": ([], "power (W)"),
}


@pytest.fixture
def cuda(machine):
    machine.card("nvidia")
    cuda = machine.cuda()
    give_own_uuids(cuda, machine.nvml())
    glibc = [word for name in LIBRARIES for word in ("--ro-bind", GLIBC / name, f"/lib64/{name}")]
    machine.without_sysfs().env["LD_LIBRARY_PATH"] = f"{machine.lib}:/lib64"
    machine.launcher = [
        "bwrap", "--die-with-parent", "--unshare-user", "--unshare-pid", "--proc", "/proc", "--dev",
        "/dev", *glibc, "--ro-bind", machine.root / "sys", "/sys", *bind("--bind", machine.folder),
        "--chdir", machine.folder, "--ro-bind", PORTABLE, "/gpudev"]
    return cuda


def test_it_needs_glibc_alone():
    dynamic = subprocess.check_output(["readelf", "--dynamic", PORTABLE], text=True)
    assert set(re.findall(r"NEEDED.*\[(.*)\]", dynamic)) <= LIBRARIES
    assert "libc.so.6" in dynamic and "PATH)" not in dynamic


def test_no_command_is_left_out(machine, cuda):
    listed = machine.run("/gpudev", "--help").stdout.split("Commands:")[1].split("\n\n")[0]
    assert set(re.findall(r"^  ([a-z]+) ", listed, re.M)) == set(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_command(machine, cuda, command):
    snapshot = machine.run("/gpudev", "--json").stdout
    (machine.folder / "a.json").write_text(snapshot)
    other = json.loads(snapshot)
    other["devices"][0]["warp-size"] = 64
    (machine.folder / "b.json").write_text(json.dumps(other))

    arguments, answer = COMMANDS[command]
    assert answer in machine.run("/gpudev", command, *arguments).stdout


def test_a_drivers_crash_stays_in_the_probe(machine, cuda):
    cuda.fault("load", "segv")
    problems = json.loads(machine.run("/gpudev", "--json").stdout)["problems"]
    assert "crashed" in [problem["code"] for problem in problems]


@pytest.mark.parametrize("start", [["--chdir", "/", "./gpudev"],
                                   ["--symlink", "/gpudev", "/bin/other", "other"]])
def test_it_finds_itself_however_it_is_started(machine, cuda, start):
    result = machine.run(*start, "get", "cuda:0", "warp-size", env={"PATH": "/bin"})
    assert result.stdout == "32\n"


def test_it_keeps_a_hold_under_the_probes_name(machine, cuda):
    def probes():
        return find_probes(machine.env["LD_LIBRARY_PATH"])

    with machine.start("/gpudev", "run", "--", "/gpudev", "monitor", "--csv") as job:
        try:
            assert job.stdout.readline() and probes()
            refusal = machine.run("/gpudev", "run", "--", "/gpudev", status=TOO_FEW).stderr
            assert "held" in refusal
        finally:
            job.kill()
    wait_until(lambda: not probes())
    machine.run("/gpudev", "run", "--", "/gpudev")
