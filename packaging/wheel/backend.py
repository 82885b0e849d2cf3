"""The build back end that pyproject.toml names: meson-python, and two things that it leaves undone.

It packs programs with the search paths that they were linked with, which name folders of the
machine that built them. And it tags a wheel for any Linux, however old its glibc.
"""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Optional

import mesonpy
from mesonpy import build_sdist, get_requires_for_build_sdist, get_requires_for_build_wheel

__all__ = ["build_sdist", "build_wheel", "get_requires_for_build_sdist",
           "get_requires_for_build_wheel"]


def unpack(wheel: Path, folder: Path) -> list[Path]:
    """Returns the ELF files. Before 0.40, `wheel unpack` would lose the files' modes."""
    programs = []
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            path = Path(archive.extract(member, folder))
            path.chmod(member.external_attr >> 16 & 0o777)
            if path.is_file() and path.read_bytes().startswith(b"\x7fELF"):
                programs.append(path)
    return programs


def set_search_path(program: Path) -> None:
    """A conda environment keeps GLib and json-c in its own lib, and the system's may be too old."""
    if program.parent.name == "scripts":
        # An old-style RPATH comes before LD_LIBRARY_PATH, so the wheel's own library wins.
        options = ["--force-rpath", "--set-rpath", "$ORIGIN/../lib/gpudev:$ORIGIN/../lib"]
    else:
        options = ["--set-rpath", "$ORIGIN/.."]
    subprocess.run(["patchelf", *options, program], check=True)


def find_glibc_needed(programs: list[Path]) -> Optional[int]:
    """The N of glibc 2.N, from the versions of their symbols. Under musl there is none."""
    content = b"".join(program.read_bytes() for program in programs)
    minors = [int(minor) for minor in re.findall(rb"GLIBC_2\.(\d+)", content)]
    # A feature of the loader, such as GLIBC_ABI_DT_RELR, has no number. This glibc has it.
    if b"GLIBC_ABI_" in content:
        minors.append(int(str(os.confstr("CS_GNU_LIBC_VERSION")).split(".")[1]))
    return max(minors, default=None)


def build_wheel(wheel_directory: str, config_settings: Optional[dict[str, Any]] = None,
                metadata_directory: Optional[str] = None) -> str:
    with TemporaryDirectory() as scratch:
        built, unpacked, packed = (Path(scratch, name) for name in ("built", "unpacked", "packed"))
        built.mkdir()
        packed.mkdir()

        programs = unpack(built / mesonpy.build_wheel(str(built), config_settings), unpacked)
        for program in programs:
            set_search_path(program)
        if minor := find_glibc_needed(programs):
            [about] = unpacked.glob("*.dist-info/WHEEL")
            about.write_text(about.read_text().replace("-linux_", f"-manylinux_2_{minor}_"))

        subprocess.run([sys.executable, "-m", "wheel", "pack", "-d", packed, unpacked], check=True)
        [wheel] = packed.iterdir()
        Path(wheel_directory, wheel.name).write_bytes(wheel.read_bytes())
        return wheel.name
