"""What the tests of the ways to install gpudev share."""

import os
import re
import subprocess
from pathlib import Path
from typing import Union

from machine import ROOT, Machine

PACKAGER = ROOT / "packaging/build"
# The first folder has the compiler and the tools that ./dev chose.
PATH = f"{ROOT}/_build-tools/bin:/usr/bin:/bin"


def run(*command: Union[str, Path], cwd: Path, **env: str) -> str:
    """Runs a command with nothing of the caller's environment that could lead it to a gpudev."""
    kept = {name: os.environ[name] for name in ("HOME", "TMPDIR") if name in os.environ}
    result = subprocess.run(command, cwd=cwd, env={"PATH": PATH, "LANG": "C.UTF-8", **kept, **env},
                            text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert result.returncode == 0, result.stdout[-5000:]
    return result.stdout


def code_block(page: str, language: str) -> str:
    """The page's first block in that language."""
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)[0]


def version() -> str:
    return re.findall(r"^  version: '(.*)',", (ROOT / "meson.build").read_text(), re.M)[0]


def forget_the_build(machine: Machine) -> None:
    """Leaves only the variables that make the machine's fake drivers and sysfs."""
    kept = ("OCL_ICD_VENDORS", "VK_DRIVER_FILES", "LD_PRELOAD", "UMOCKDEV_DIR", "G_DEBUG")
    machine.env = {"LD_LIBRARY_PATH": str(machine.lib), **{key: machine.env[key] for key in kept}}


def check_first_steps(machine: Machine, python: Union[str, Path], command: Path) -> None:
    """Runs the README's example and one reading, on a machine with the fake H100."""
    result = machine.run(python, "-c", code_block("README.md", "python"), cwd=machine.folder)
    assert result.stderr == ""
    lines = result.stdout.splitlines()
    assert len(lines) == 2  # CUDA's device and OpenCL's
    assert all(re.fullmatch(r"NVIDIA H100 80GB HBM3 \d{11} 132", line) for line in lines), lines

    result = machine.run(command, "monitor", "--once", cwd=machine.folder)
    assert result.stderr == "" and "H100" in result.stdout and "87" in result.stdout
