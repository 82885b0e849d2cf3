"""Runs programs, times them and prints rows of a table."""

import os
import shutil
import subprocess
import sys
import time
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from random import Random
from statistics import median
from uuid import uuid4

HERE = Path(__file__).resolve().parent
OUR_PYTHON = [os.environ.get("GI_PYTHON", sys.executable)]
THEIR_PYTHON = ["env", "-u", "PYTHONHOME", "-u", "PYTHONPATH", "python3"]

Tick = namedtuple("Tick", "cpu own_cpu memory")


def spell(nanoseconds):
    unit, size = next((u, s) for u, s in (("s", 1e9), ("ms", 1e6), ("µs", 1e3), ("ns", 1))
                      if nanoseconds >= s or s == 1)
    return f"{nanoseconds / size:.3g} {unit}"


def spell_size(size):
    return f"{size / 2**20:.1f} MiB"


def heading(*titles):
    print("\n|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")


def row(work, ours, peer, theirs, show=spell):
    if theirs is None:
        print(f"| {work} | {show(ours)} | {peer} | not installed | |")
    else:
        print(f"| {work} | {show(ours)} | {peer} | {show(theirs)} | {theirs / ours:.2f} |")


def comparison(title):
    heading(title, "gpudev", "Against", "Theirs", "Ratio")


def words(command):
    return command.split() if isinstance(command, str) else command


def time_once(command, until_output=False, **keywords):
    """Nanoseconds until the program ends or first prints. None if it fails."""
    if not shutil.which(words(command)[0]):
        return None
    start = time.perf_counter_ns()
    with subprocess.Popen(words(command), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          **keywords) as process:
        process.stdout.readline()
        first = time.perf_counter_ns()
        process.stdout.read()
    end = first if until_output else time.perf_counter_ns()
    return end - start if process.returncode == 0 else None


def race(*commands, runs=31, pause=0, average=median, **keywords):
    """The average of each command, run in turn. One in a tuple is timed until it prints."""
    times = [[] for _ in commands]
    # What ran just before can halve the time of cuInit, so the order changes each round.
    for seed in range(runs):
        for command, taken in Random(seed).sample(list(zip(commands, times)), len(commands)):
            time.sleep(pause)
            early = isinstance(command, tuple)
            taken.append(time_once(command[0] if early else command, early, **keywords))
    return [None if None in taken else average(taken) for taken in times]


def figures(*commands, runs=3, **keywords):
    """The medians of the "NAME<tab>NUMBER" lines that each command prints."""
    found = [{} for _ in commands]
    for _ in range(runs):
        for command, lines in zip(commands, found):
            result = subprocess.run(words(command), capture_output=True, text=True, **keywords)
            for line in result.stdout.splitlines():
                lines.setdefault(line.rpartition("\t")[0], []).append(float(line.split()[-1]))
    return [{name: median(values) for name, values in lines.items()} for lines in found]


def processes_with(mark):
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if mark.encode() in path.read_bytes():
                yield int(path.parent.name)


def cpu_time(pid):
    return time.clock_gettime_ns(~pid << 3 | 2)


def memory_of(pid):
    """In bytes, with each shared page divided among the processes that have it."""
    return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) * 1024


def peak_memory(command, **keywords):
    """In bytes, of the program alone. GNU time starts it, since a child of Python would count
    Python's own peak."""
    result = subprocess.run(["/usr/bin/time", "-f", "%M", *command], capture_output=True,
                            text=True, check=True, **keywords)
    return int(result.stderr.split()[-1]) * 1024


def cost_of_tick(command, ticks, env=os.environ):
    """The mean cost from line to line of a program that has settled, with that of its probe."""
    if not shutil.which(words(command)[0]):
        return Tick(None, None, None)
    mark = uuid4().hex
    with subprocess.Popen(words(command), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          env={**env, "BENCH_MARK": mark}) as process:
        lines = (line for line in process.stdout if not line.startswith(b"#"))
        pids, times, memory = [], [], None
        for count in (3, ticks):
            if len(list(zip(range(count), lines))) < count:
                return Tick(None, None, None)
            pids = pids or list(processes_with(mark))
            # By then the program is asleep, and its clocks are up to date.
            time.sleep(0.01)
            times.append((sum(map(cpu_time, pids)), cpu_time(process.pid)))
        memory = sum(map(memory_of, pids))
        process.kill()
    return Tick(*((after - before) / ticks for before, after in zip(*times)), memory)


def costs_of_ticks(*commands, ticks):
    with ThreadPoolExecutor(len(commands)) as pool:
        return list(pool.map(lambda command: cost_of_tick(command, ticks), commands))


def python_rows(ours, peer, their_python):
    ours, theirs = figures(OUR_PYTHON + [HERE / "reads.py", ours],
                           their_python + [HERE / "reads.py", peer])
    for name, work in (("one, the first time", "an attribute, the first time"),
                       ("one", "an attribute again"),
                       ("all, the first time", "all attributes, the first time"),
                       ("all, after a refresh", "all attributes, after a refresh")):
        row(f"Python, {work}", ours[name], peer, theirs.get(name))
