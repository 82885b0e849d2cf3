"""The bash completion, as the build makes it."""

import json

import pytest

from fakes.vulkan_driver import VulkanDriver
from machine import ADDRESS, BUILD, ROOT, write

SNAPSHOT = ROOT / "data/snapshots/h200.json"


def complete(machine, line):
    """A space at the end of the line starts a new word."""
    result = machine.run("bash", "-c", f"""
        . /usr/share/bash-completion/bash_completion; . {BUILD}/data/gpudev
        compopt() {{ :; }}  # the real one works only at a prompt
        COMP_WORDS=("$@"); COMP_LINE=$*; COMP_POINT=${{#COMP_LINE}}; COMP_CWORD=$(($# - 1))
        _gpudev; echo "${{COMPREPLY[@]}}"
        """, "bash", *line.split(" "), cwd=machine.folder)
    assert result.stderr == ""
    return result.stdout.strip()


@pytest.mark.parametrize("line, expected", [
    ("gpudev m", "monitor metrics"), ("gpudev monitor --o", "--once"),
    ("gpudev run --w", "--wait"), ("gpudev run -n 2 -- ulimi", "ulimit"),
    ("gpudev monitor ", f"pci:{ADDRESS}"), ("gpudev show p", f"pci:{ADDRESS}"),
    (f"gpudev --from {SNAPSHOT} show c", "cuda:0 cl:0"),
    ("gpudev get cl:0 warp", "warp-size-nv"), ("gpudev get cuda:0 name warp", "warp-size"),
    ("gpudev get vk:0 driver-na", "driver-name"), ("gpudev get cuda:0 uui", "uuid"),
    (f"gpudev get pci:{ADDRESS} fan-r", "fan-rpm"),
    ("gpudev get cuda:0 kernel-dr", "kernel-driver"),
    ("gpudev monitor --fields fan-r", "fan-rpm"),
    ("gpudev monitor --fields power,fan-r", "power,fan-rpm"),
    ("gpudev diff --ignore id,uui", "id,uuid id,uuid-khr")])
def test_it_completes_with_no_driver(machine, line, expected):
    logs = [driver.log() for driver in (*machine.h100(), VulkanDriver(machine))]
    assert complete(machine, line) == expected
    assert [calls() for calls in logs] == [[]] * 4

    machine.gpudev()
    assert all(calls() for calls in logs[:2])


def test_a_snapshots_text_is_not_run(machine):
    cards = [{"id": "pci:$(touch ran)"}, {"id": "pci:0000:01:00.0"}]
    write(machine.folder / "a.json", json.dumps({"format": 1, "devices": [], "cards": cards}))
    assert complete(machine, "gpudev --from a.json show ") == "pci:0000:01:00.0"
    assert not (machine.folder / "ran").exists()
