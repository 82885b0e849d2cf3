"""How the cost grows with processes, cards and devices. The drivers are the tests' fakes."""

import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import nodes
from machine import Machine
from timing import (HERE, OUR_PYTHON, comparison, cost_of_tick, figures, heading, peak_memory,
                    race, row, spell, spell_size)


@contextmanager
def made_up_machine():
    """Its /sys is mounted by bubblewrap, which unlike umockdev adds nothing to each call."""
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder)).without_sysfs()
        del machine.env["G_SLICE"]
        machine.env["LD_LIBRARY_PATH"] += ":" + str(Path(shutil.which("bench-calls")).parent)
        machine.launcher = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/",
                            "--bind", machine.root / "sys", "/sys"]
        yield machine


def print_columns(title, counts, measure):
    columns = []
    for count in counts:
        with made_up_machine() as machine:
            columns.append(measure(machine, count))
    heading(title, *map(str, counts))
    for name in columns[0]:
        show = spell_size if name.endswith("memory") else spell
        print(f"| {name} |", " | ".join(show(column[name]) for column in columns), "|")


def processes():
    comparison("CPU time of a DRM tick")
    for count in (500, 5000):
        with made_up_machine() as machine, subprocess.Popen(
                ["bench-crowd", str(count)], stdin=subprocess.PIPE,
                stdout=subprocess.PIPE) as crowd:
            machine.amd_card()
            crowd.stdout.readline()
            interval = "250" if count == 500 else "1000"
            whole, listing, basic = (
                cost_of_tick(machine.launcher + [*command, interval], 12, machine.env).cpu
                for command in (["bench-floor", "walk"], ["bench-calls", "start-with-processes"],
                                ["bench-calls", "start"]))
        row(f"{count} processes", listing, "A bare C program that reads every descriptor", whole)
        print(f"| The same, without `processes` | {spell(basic)} | | | |")


def with_cards(machine, count):
    nodes.large_node(machine, count)
    place = {"env": machine.env, "cwd": machine.folder}
    wanted = str(min(count, 8))
    snapshot = machine.folder / "node.json"
    snapshot.write_text(machine.gpudev("--json").stdout)

    commands = {"pick": ["pick", "-n", wanted], "topology": ["topology"], "check": ["check"],
                "run": ["run", "--share", "-n", wanted, "--", "true"],
                "monitor": ["monitor", "--once"],
                "metrics": ["metrics"], "snapshot": ["--json"], "replay": ["--from", snapshot]}
    launch, *taken = race(machine.launcher + ["true"],
                          *(machine.launcher + ["gpudev", *words] for words in commands.values()),
                          runs=7, **place)
    times = {f"The command, {name}": time - launch for name, time in zip(commands, taken)}

    languages = {"C": ["bench-node"], "Python": OUR_PYTHON + [HERE / "node.py"],
                 "GJS": ["gjs", "-m", HERE / "node.js"], "Vala": ["bench-node-vala"]}
    found = figures(*(machine.launcher + [*command, wanted] for command in languages.values()),
                    runs=5, **place)
    for name in found[0]:
        for language, own in zip(languages, found):
            times[f"{language}, {name}"] = own[name]

    programs = {**{language: [*command, wanted] for language, command in languages.items()},
                "The command, snapshot": ["gpudev", "--json"]}
    for name, command in programs.items():
        times[f"{name}, peak memory"] = peak_memory(machine.launcher + command, **place)
    return times


def with_monitors(machine, count):
    nodes.lone_card(machine)
    command = machine.launcher + ["bench-calls", "start", "50", str(count)]
    return {"CPU time of a tick": cost_of_tick(command, 40, machine.env).cpu}


def cards():
    print_columns("Fake cards", (1, 8, 80), with_cards)
    print_columns("Monitors of one fake card", (1, 10, 100), with_monitors)


def with_devices(machine, count):
    icd = machine.icd()
    for i in range(count):
        icd.groups[f"device {i}"] = {**icd.groups["device 0"], "0x106A": f"hex:{i + 1:032x}"}
    icd.save()
    place = {"env": machine.env, "cwd": machine.folder}
    [times] = figures("bench-calls devices", runs=1, **place)
    [times["`gpudev diff`"]] = race("gpudev diff snapshot.json snapshot.json", runs=7, **place)
    return times


def devices():
    print_columns("Fake OpenCL devices", (1, 16, 256), with_devices)
