"""Finds the vendors' own headers, which `./dev test` gets from conda-forge."""

import os
from pathlib import Path

import pytest

from machine import ROOT


def find(header):
    folders = [*os.environ.get("CPATH", "").split(":"),
               *ROOT.glob("_build-tools/*/targets/*/include"),
               ROOT / "_build-tools/vulkan-headers/include",
               "/usr/local/cuda/include", "/usr/include"]
    for path in (Path(folder, header) for folder in folders if folder):
        if path.exists():
            return path
    pytest.skip(f"{header} is not installed; name its folder in CPATH")
