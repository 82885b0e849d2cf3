"""The sections that need an NVIDIA GPU."""

import subprocess
from functools import cache
from statistics import mean

from hardware.checking import LOAD
from timing import (HERE, OUR_PYTHON, THEIR_PYTHON, comparison, costs_of_ticks, figures,
                    python_rows, race, row, spell, spell_size, time_once)

# A driver that is still shutting down changes the next start, so there are pauses. CUDA's start
# takes either of two times, and a median would jump between them.
WITH_NVML = {"runs": 15, "pause": 0.05}
WITH_CUDA = {"runs": 15, "pause": 0.3, "average": mean}

# Each basic reading that both have, by our name and by nvidia-smi's.
BASIC = {
    "utilization": "utilization.gpu", "memory-utilization": "utilization.memory",
    "encoder-utilization": "utilization.encoder", "decoder-utilization": "utilization.decoder",
    "memory-used": "memory.used", "memory-free": "memory.free",
    "memory-reserved": "memory.reserved", "memory-total": "memory.total",
    "temperature": "temperature.gpu", "memory-temperature": "temperature.memory",
    "power": "power.draw", "power-limit": "enforced.power.limit", "fan": "fan.speed",
    "clock-hz": "clocks.gr", "memory-clock-hz": "clocks.mem", "video-clock-hz": "clocks.video",
    "performance-state": "pstate", "throttle-reasons": "clocks_event_reasons.active",
    "ecc-corrected-errors": "ecc.errors.corrected.volatile.total",
    "ecc-uncorrected-errors": "ecc.errors.uncorrected.volatile.total",
}

# What the dmon command below prints, and the processes besides.
DMON = "nvidia-smi dmon -i 0 -s pucmt --gpm-metrics 2,3,5,10"
RICH = ("power,temperature,memory-temperature,utilization,memory-utilization,encoder-utilization,"
        "decoder-utilization,clock-hz,memory-clock-hz,memory-used,link-receive-rate,link-send-rate,"
        "sm-utilization,sm-occupancy,tensor-utilization,memory-bandwidth-utilization,processes")


@cache
def find_card():
    if time_once("bench-floor cuinit") is None:
        print("\nThere is no NVIDIA GPU, so its rows are left out.")
        return None
    print("\nOn", subprocess.getoutput("gpudev get cuda:0 name"))
    return "pci:" + subprocess.getoutput("gpudev get cuda:0 pci-address")


def race_pairs(pairs, **keywords):
    """Each is (our work, our command, the peer, its command)."""
    commands = list({str(each): each for pair in pairs for each in pair[1::2]}.values())
    times = dict(zip(map(str, commands), race(*commands, **keywords)))
    for work, ours, peer, theirs in pairs:
        row(work, times[str(ours)], peer, times[str(theirs)])


def commands(*pairs):
    return [(f"`{ours}`", ours, f"`{theirs}`", theirs) for ours, theirs in pairs]


def programs():
    if (card := find_card()) is None:
        return
    comparison("Command")
    get, once, bare = f"gpudev get {card} memory-free", "gpudev monitor --once", "A bare C program"
    query = "nvidia-smi --query-gpu=memory.free --format=csv"
    race_pairs(commands(
        ("gpudev cards", "nvidia-smi -L"), (once, "nvidia-smi"), (get, query),
        (f"gpudev show {card}", "nvidia-smi -q"), ("gpudev topology", "nvidia-smi topo -m"),
        ("gpudev-portable monitor --once", "nvidia-smi"),
        (f"gpudev-portable get {card} memory-free", query),
    ) + [(f"`{ours}`", ours, bare, f"bench-floor {work}")
         for ours, work in ((once, "once"), (get, "get"), ("gpudev topology", "facts"))],
        **WITH_NVML)
    race_pairs(commands(("gpudev get cuda:0 memory-free", query), ("gpudev --json", "clinfo --raw"))
               + [(f"`{ours}`", ours, "Until a bare `cuInit` returns", ("bench-floor cuinit",))
                  for ours in ("gpudev check", "gpudev pick")], **WITH_CUDA)


def busy():
    """The same beside a job, which keeps the driver awake and makes nvidia-smi much faster."""
    if find_card() is None:
        return
    with subprocess.Popen(THEIR_PYTHON + ["-c", LOAD], stdout=subprocess.PIPE) as job:
        if job.stdout.readline():
            print("\nThe card is busy.")
            programs()
            python()
            ticks()
        else:
            print("\nPyTorch could not load the GPU, so its busy rows are left out.")
        job.kill()


def python():
    if find_card() is None:
        return
    comparison("Python")
    ticks, reads = HERE / "ticks.py", HERE / "reads.py"
    race_pairs([("From start to a reading", (OUR_PYTHON + [ticks, "gpudev"],),
                 "pynvml", (THEIR_PYTHON + [ticks, "pynvml"],))], **WITH_NVML)
    race_pairs([("From start to a CUDA attribute",
                 (OUR_PYTHON + [reads, "gpudev-cuda-alone", "first"],),
                 "cuda.core", (THEIR_PYTHON + [reads, "cuda.core", "first"],))], **WITH_CUDA)
    python_rows("gpudev-cuda", "cuda.core", THEIR_PYTHON)


def ticks():
    if (card := find_card()) is None:
        return
    comparison("CPU time of a tick at 1 Hz")
    # Intervals that differ a little keep the programs from reading at the same moment.
    command, smi, start, bare, relayed, watch, pynvml = costs_of_ticks(
        f"gpudev monitor {card} --csv --interval 1.01 --fields {','.join(BASIC)}",
        f"nvidia-smi -i 0 --query-gpu={','.join(BASIC.values())} --format=csv,noheader -lms 1023",
        "bench-calls start 1037", "bench-floor tick 1051", "bench-floor relay 1063",
        OUR_PYTHON + [HERE / "ticks.py", "gpudev", "1079"],
        THEIR_PYTHON + [HERE / "ticks.py", "pynvml", "1093"], ticks=15)
    row("`monitor --csv`, basic readings", command.cpu, "`nvidia-smi --query-gpu -lms`", smi.cpu)
    row("Python's `watch()`", watch.cpu, "pynvml", pynvml.cpu)
    row("C's `start()`", start.cpu, "The bare NVML calls", bare.cpu)
    row("The same", start.cpu, "The bare calls in a child process", relayed.cpu)
    row("Of that, in the caller", start.own_cpu, "That child's parent", relayed.own_cpu)
    row("Memory of `monitor --csv`", command.memory, "`nvidia-smi --query-gpu -lms`", smi.memory,
        spell_size)

    watch, pynvml = costs_of_ticks(OUR_PYTHON + [HERE / "ticks.py", "gpudev", "10"],
                                   THEIR_PYTHON + [HERE / "ticks.py", "pynvml", "10"], ticks=300)
    row("Python's `watch()` at 100 Hz", watch.cpu, "pynvml", pynvml.cpu)

    rich, dmon = costs_of_ticks(f"gpudev monitor {card} --csv --interval 1.13 --fields {RICH}",
                                DMON, ticks=8)
    row("With traffic, profile and processes", rich.cpu, "`nvidia-smi dmon`", dmon.cpu)
    print("\nSuch a reading takes", spell(figures("bench-calls rich", runs=1)[0]["rich"]))
