"""Runs each case of the programs in c/, on the machine that its path names."""

import os
import re
import subprocess
import time
import uuid
from pathlib import Path

import pytest

from machine import BUILD, EMULATED, skip_if_emulated, write

SANITIZER = os.environ.get("GPUDEV_SANITIZER", "none")


def list_paths(program):
    """Newer versions of GLib print the list as comments of their TAP output."""
    text = subprocess.check_output([program, "-l"], text=True)
    paths = re.findall(r"^(?:# )?(/\S+)$", text, re.M)
    assert paths, f"{program} lists no test:\n{text}"
    return paths


def list_cases():
    cases = []
    for name in ("registry", "host", "monitor", "records"):
        program = BUILD / f"tests/c/test-{name}"
        for path in list_paths(program):
            # PoCL's own threads are not instrumented.
            threaded = "/threads/" in path and not path.startswith("/pocl")
            if SANITIZER != "thread" or threaded:
                cases.append(pytest.param(program, path, id=name + path))
    assert cases, "pytest would skip an empty list"
    return cases


def test_each_form_of_the_list_is_read_and_an_empty_one_fails(tmp_path):
    def list_from(text):
        write(tmp_path / "program", f"#!/bin/sh\nprintf '{text}'")
        (tmp_path / "program").chmod(0o755)
        return list_paths(tmp_path / "program")

    assert list_from("# random seed: R02\n/a/b\n") == ["/a/b"]
    assert list_from("TAP version 14\n# random seed: R02\n# /a/b\n1..0\n") == ["/a/b"]
    with pytest.raises(AssertionError, match="lists no test"):
        list_from("TAP version 14\n1..0\n")


def set_up(machine, kind):
    if kind == "pocl":
        machine.real_icd("pocl")
        return

    _, icd, nvml = machine.h100()
    nvml.device({"compute": "50:1"})
    machine.amd_card()
    machine.process(50, "a", fds={3: ("/dev/dri/card0", "drm-client-id: 1\ndrm-engine-a: 1 ns")})
    if kind in ("hanging", "crashing"):
        machine.icd(kind).fault("load", "hang" if kind == "hanging" else "segv")
    elif kind == "opencl-1.1":
        icd.set("platform 0", {"0x0901": "text:OpenCL 1.1"})
    elif kind == "no-retain":
        icd.fault("RetainDevice", -5, "device 0")
    elif kind == "no-answers":
        icd.fault("GetDeviceInfo", -33, "device 0")
    elif kind == "stuck":
        nvml.fault("nvmlDeviceGetPowerUsage", "hang", "device 0")
    elif kind == "logged":
        nvml.log()
        machine.env["FAKE_LOG"] = nvml.groups["driver"]["log"]


def processes_with(mark):
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            if mark.encode() in path.read_bytes():
                yield path.parent.name
        except OSError:
            continue


@pytest.mark.parametrize("program, path", list_cases())
def test_case(machine, program, path):
    if path.endswith("a-thousand-scans"):
        skip_if_emulated("a thousand scans take minutes")
    set_up(machine, path.split("/")[1])
    mark, temporary = uuid.uuid4().hex, machine.folder / "tmp"
    temporary.mkdir()
    mode = "thorough" if SANITIZER == "none" and not EMULATED else "quick"

    # The tests of leaks would count what glibc's cache holds as in use.
    result = machine.run(program, "-p", path, "-m", mode, timeout=400, env={
        "MARK": mark, "TMPDIR": str(temporary), "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"})
    assert f"ok 1 {path}" in result.stdout

    for _ in range(200):
        if not (left := list(processes_with(mark))):
            break
        time.sleep(0.05)
    assert left == [] and list(temporary.iterdir()) == []
