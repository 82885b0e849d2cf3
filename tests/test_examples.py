"""The examples that need cards, and the code blocks of the README and the manual.

test_packaging.py runs the other examples.
"""

import re
import shutil
import subprocess
import sys

import pytest

from machine import BUILD, ROOT, lacks_vala, write
from tables import ENUMS

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
OTHER = "ffeeddcc-bbaa-9988-7766-554433221100"


def blocks():
    for page in PAGES:
        found = re.findall(r"^```(python|c|js|vala|sh|json)\n(.*?)^```", page.read_text(),
                           re.M | re.S)
        for i, (language, code) in enumerate(found):
            # These install or start the tests themselves; test_packaging.py does the former.
            if not re.search(r"^(\./dev|meson|sudo|ssh) ", code, re.M):
                yield pytest.param(language, code, id=f"{page.stem}-{i}-{language}")


@pytest.mark.parametrize("language, code", blocks())
def test_a_code_block_runs(machine, language, code):
    if lacks_vala(language):
        pytest.skip("the Vala bindings are not built")
    machine.h100()[2].device({"compute": "1:4096"})
    shutil.copytree(ROOT / "data", machine.folder / "data")
    source, program = machine.folder / f"block.{language}", machine.folder / "block"
    write(source, code)

    gio = subprocess.check_output(["pkg-config", "--cflags", "--libs", "gio-2.0"], text=True)
    flags = [f"-I{ROOT}", f"-I{BUILD}", f"-L{BUILD}/gpudev", "-lgpudev-1.0", *gio.split()]
    if language == "vala":
        subprocess.run(["valac", "-C", "--pkg=gio-2.0", BUILD / "gpudev/gpudev-1.0.vapi",
                        source.name], check=True, cwd=machine.folder)
    if language in ("c", "vala"):
        subprocess.run(["cc", "-w" if language == "vala" else "-Wall", "-Werror",
                        source.with_suffix(".c"), "-o", program, *flags], check=True)

    command = {"python": [sys.executable, source], "js": ["gjs", "-m", source],
               "sh": ["sh", "-e", source], "json": ["gpudev", "--from", source]}
    result = machine.run(*command.get(language, [program]), cwd=machine.folder)
    assert result.stdout != "" and result.stderr == ""


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)


def test_each_problem_code_has_its_section():
    text = (ROOT / "docs/troubleshooting.md").read_text()
    assert all(f"## `{member.nick}`" in text for member in ENUMS["GpuProblemCode"].members)


def test_workers_go_to_the_emptier_gpu(machine):
    cuda, _, nvml = machine.h100()
    cuda.device({"uuid": OTHER, "pci": "0000:00:07.0"}, 1)
    nvml.device({"uuid": f"GPU-{OTHER}", "pci": "0000:00:07.0", "used": 0}, 1)
    result = machine.run(sys.executable, ROOT / "bindings-examples/python/fork_workers.py")
    assert result.stdout.count(OTHER) == 2


def test_logging_readings(machine):
    machine.h100()[2].device({"temperature": None})
    result = machine.run(sys.executable, ROOT / "bindings-examples/python/log_readings.py",
                         "2", "0")
    assert result.stdout.count(",pci:0000:00:06.0,87.0,21474836480,,412.5") == 2


@pytest.mark.parametrize("line, expected", [
    ("gpudev m", "monitor metrics"), ("gpudev monitor --o", "--once"),
    ("gpudev show c", "cuda:0 cl:0"),
    ("gpudev get cl:0 warp", "warp-size-nv"), ("gpudev get cuda:0 name warp", "warp-size")])
def test_completion(machine, line, expected):
    machine.h100()
    result = machine.run("bash", "-c", f"""
        . /usr/share/bash-completion/bash_completion; . {ROOT}/data/gpudev.bash
        COMP_LINE='{line}' COMP_WORDS=({line}); COMP_POINT=${{#COMP_LINE}}
        COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _gpudev; echo ${{COMPREPLY[@]}}""")
    assert result.stdout.strip() == expected
