"""Replays the manual's `console` blocks on made-up machines."""

import re
import shutil

import nodes
from machine import ROOT, give_own_uuids, write


def busy_h100(machine):
    machine.h100()[2].device({"compute": "1:4096", "energy": 5000})


def lavapipe(machine):
    machine.real_vulkan("lvp")


def no_gpu(machine):
    shutil.copytree(ROOT / "data", machine.folder / "data")


def h100_without_a_fan(machine):
    machine.h100()[2].device({"fan": None})


def crashing_cuda(machine):
    machine.h100()[0].fault("cuInit", "segv")


def sleeping_radeon(machine):
    machine.h100()
    machine.amd_card().set({"power/runtime_status": "suspended"})


def server_with_memory_errors(machine):
    nodes.nvswitch_node(machine).nvml.device({"field-4": 3}, 2)


def server_with_a_bridge(machine):
    places = [((0, 1, 0), 0), ((0, 1, 1), 0), ((1, 1, 0), 1), ((1, 1, 1), 1)]
    nodes.NvidiaNode(machine, places).bridge_cards(0, 1, 12)


def server_in_use(machine):
    node = nodes.large_node(machine, 3)
    give_own_uuids(node.cuda, node.nvml)
    for index, pid, name in ((0, 4711, "python3"), (2, 5120, "blender")):
        machine.process(pid, name)
        write(machine.root / f"proc/{pid}/status", f"Name:\t{name}\nUid:\t0\t0\t0\t0")
        node.nvml.device({"compute": f"{pid}:4096"}, index)


# Each block by its place: the machine that prints just what the page shows, and the exit status.
MADE_UP = {
    "health.md#checking-the-cards": (server_with_memory_errors, 3),
    "jobs.md#running-a-job": (server_in_use, 75),
    "nodes.md#topology": (server_with_a_bridge, 0),
    "sleep.md#a-card-that-is-asleep": (sleeping_radeon, 0),
    "snapshots.md#comparing": (no_gpu, 0),
    "troubleshooting.md#a-value-is-missing": (h100_without_a_fan, 1),
    "troubleshooting.md#crashed": (crashing_cuda, 0),
    "vulkan.md#names": (lavapipe, 0),
}

# These show a real GPU's output, so their commands need only work, on busy_h100().
REAL = ["README.md#gpudev", "cards.md#cards", "command-line.md#the-command-line",
        "command-line.md#monitor", "metrics.md#metrics", "monitoring.md#monitoring"]


def list_steps(code):
    """Each command, with what the block shows that it prints."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.M)


def is_shown(output, shown):
    """A line of only an ellipsis stands for any lines."""
    pattern = "".join(r"(?:.*\n)*?" if line == "…" else re.escape(line) + r"\n"
                      for line in shown.splitlines())
    return re.fullmatch(pattern, output) is not None
