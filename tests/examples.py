"""Builds and runs bindings-examples/, and the manual's code blocks, against some gpudev."""

import re
import shutil
import subprocess
import sys
from typing import NamedTuple

from machine import BUILD, ROOT, UUID, give_own_uuids, write

LISTING = ["NVIDIA H100 80GB HBM3: 79.2 GiB"]

# Debian 12's Vala writes C that mixes pointer types, which GCC takes for an error.
VALA_FLAGS = ["-w", "-Wno-incompatible-pointer-types"]

# The made-up machine stands for the other host too.
LOCAL_SSH = 'ssh() { shift; "$@"; }\n'


def run_all(machine, sources, built):
    """The machine has the fake CUDA and the real PoCL."""
    def lines(*command):
        return machine.run(*command).stdout.splitlines()

    for command in ([built / "list-c"], [built / "list-vala"],
                    [sys.executable, sources / "python/list_devices.py"],
                    ["gjs", "-m", sources / "javascript/list.js"]):
        listing = lines(*command)
        assert len(listing) == 2 and listing[:1] == LISTING

    for command in ([built / "run-kernel"], [sys.executable, sources / "python/run_kernel.py"]):
        assert lines(*command)[0].endswith(": 1 4 9 16")
    for command in ([built / "pick-vala"], ["gjs", "-m", sources / "javascript/pick.js"]):
        assert lines(*command)[0].startswith(("cuda:0 NVIDIA", "cl:0 "))

    assert lines(sys.executable, sources / "python/fork_workers.py") == [
        f"worker {number} has GPU-{UUID}" for number in (0, 1)]
    assert lines(sys.executable, sources / "python/log_readings.py", "1")[0].startswith("time,id")


def list_pages(tree):
    return [tree / "README.md", *sorted(tree.glob("docs/*.md"))]


def to_anchor(heading):
    """The name that GitHub gives it."""
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


class Block(NamedTuple):
    place: str  # its page and heading, as a link spells them
    language: str
    code: str


def find_blocks(tree):
    for page in list_pages(tree):
        anchor = ""
        for heading, _, language, code in re.findall(r"^#+ ([^\n]+)|^( *)```(\w*)\n(.*?)^\2```",
                                                     page.read_text(), re.M | re.S):
            if heading:
                anchor = to_anchor(heading)
            else:
                yield Block(f"{page.name}#{anchor}", language, code)


def is_program(block):
    """Whether run_block() can run it. It installs nothing, and starts no tests."""
    return (block.language in ("python", "c", "js", "vala", "sh", "json")
            and not re.search(r"^(\./dev|meson|sudo) ", block.code, re.M))


def list_blocks(tree):
    """Yields a name, the language and the code of each program."""
    for i, block in enumerate(filter(is_program, find_blocks(tree))):
        yield f"{i}-{block.place.replace('.md#', '-')}", block.language, block.code


def compile_program(source):
    """Builds a file of C or Vala against the uninstalled library, and returns the program."""
    gio = subprocess.check_output(["pkg-config", "--cflags", "--libs", "gio-2.0"], text=True)
    flags = [f"-I{ROOT}", f"-I{BUILD}", f"-L{BUILD}/gpudev", "-lgpudev-1.0", *gio.split()]
    if source.suffix == ".vala":
        subprocess.run(["valac", "-C", "--pkg=gio-2.0", BUILD / "gpudev/gpudev-1.0.vapi",
                        source.name], check=True, cwd=source.parent)
    subprocess.run(["cc", "-g", *(VALA_FLAGS if source.suffix == ".vala" else ["-Wall", "-Werror"]),
                    source.with_suffix(".c"), "-o", source.with_suffix(""), *flags], check=True)
    return source.with_suffix("")


def run_block(machine, tree, language, code):
    cuda, _, nvml = machine.h100()
    if re.search(r"gpudev run|\.hold\(", code):
        give_own_uuids(cuda, nvml)
    else:
        nvml.device({"compute": "1:4096"})
    shutil.copytree(tree / "data", machine.folder / "data")
    source = machine.folder / f"block.{language}"
    write(source, LOCAL_SSH + code if language == "sh" else code)

    command = {"python": [sys.executable, source], "js": ["gjs", "-m", source],
               "sh": ["sh", "-e", source], "json": ["gpudev", "--from", source]}.get(language)
    result = machine.run(*command or [compile_program(source)], cwd=machine.folder)
    assert result.stdout != "" and result.stderr == "", code
