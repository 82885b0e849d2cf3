"""Times gpudev and each peer that is present, in turn: bench.py BUILD_FOLDER [SECTION...]

The sections are gpu, ticks, opencl, reads and scale. The peers in Python run under the first
python3 on PATH, and gpudev under this one.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from random import Random
from statistics import median
from uuid import uuid4

HERE = Path(__file__).resolve().parent
BUILT = Path(sys.argv[1], "tests/bench").resolve()
OURS = [os.environ.get("GI_PYTHON", sys.executable), HERE / "reads.py"]
THEIRS = ["env", "-u", "PYTHONHOME", "-u", "PYTHONPATH", "python3", HERE / "reads.py"]

# A driver that is still shutting down changes the next start.
GPU_PAUSE = 0.6

SMI_FIELDS = ("utilization.gpu,utilization.memory,utilization.encoder,utilization.decoder,"
              "memory.used,memory.free,memory.reserved,memory.total,temperature.gpu,"
              "temperature.memory,power.draw,enforced.power.limit,fan.speed,clocks.gr,clocks.mem,"
              "clocks_event_reasons.active,ecc.errors.corrected.volatile.total,"
              "ecc.errors.uncorrected.volatile.total")


def spell(nanoseconds):
    unit, size = next((u, s) for u, s in (("s", 1e9), ("ms", 1e6), ("µs", 1e3), ("ns", 1))
                      if nanoseconds >= s or s == 1)
    return f"{nanoseconds / size:.3g} {unit}"


def heading(*titles):
    print("\n|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")


def row(work, ours, peer, theirs, show=spell):
    if theirs is None:
        print(f"| {work} | {show(ours)} | {peer} | not installed | |")
    else:
        print(f"| {work} | {show(ours)} | {peer} | {show(theirs)} | {theirs / ours:.2f} |")


def median_if_whole(times):
    return None if None in times else median(times)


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


def race(*commands, runs=31, pause=0, **keywords):
    """The median of each command, run in turn. One in a tuple is timed until it prints."""
    times = [[] for _ in commands]
    # What ran just before can halve the time of cuInit, so the order changes each round.
    for seed in range(runs):
        for command, taken in Random(seed).sample(list(zip(commands, times)), len(commands)):
            time.sleep(pause)
            early = isinstance(command, tuple)
            taken.append(time_once(command[0] if early else command, early, **keywords))
    return list(map(median_if_whole, times))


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


def cpu_per_tick(command, ticks):
    """The CPU time between two lines of a program that has settled, with that of its probe."""
    mark = uuid4().hex
    with subprocess.Popen(words(command), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          env={**os.environ, "BENCH_MARK": mark}) as process:
        clocks, times = [], []
        for _ in zip(range(ticks + 3), process.stdout):
            # By now the program is asleep, and its clocks are up to date.
            time.sleep(0.003)
            clocks = clocks or [~pid << 3 | 2 for pid in processes_with(mark)]
            times.append(sum(map(time.clock_gettime_ns, clocks)))
        process.kill()
    steps = [after - before for before, after in zip(times[2:], times[3:])]
    return median(steps) if len(steps) == ticks else None


def python_rows(ours, peer, theirs):
    ours, theirs = figures(OURS + [ours], theirs + [peer])
    for name, work in (("one", "one attribute"), ("changing", "one that can change"),
                       ("all", "all attributes")):
        row(f"Python, {work}", ours[name], peer, theirs.get(name))
    first = spell(ours["all, the first time"])
    print(f"| Python, all attributes, the first time | {first} | | | |")


@cache
def has_gpu():
    found = time_once("bench-floor cuinit") is not None
    print("" if found else "\nThere is no NVIDIA GPU, so its rows are left out.\n", end="")
    return found


def gpu():
    if not has_gpu():
        return
    heading("On " + subprocess.getoutput("gpudev get cuda:0 name"), "gpudev", "Against", "Theirs",
            "Times as fast")
    cards, listing, once, smi, snapshot, clinfo, cuda, cuinit, first, alone, core = race(
        "gpudev cards", "nvidia-smi -L", "gpudev monitor --once", "nvidia-smi", "gpudev --json",
        "clinfo --raw", "bench-floor cuda", ("bench-floor cuinit",),
        (OURS + ["gpudev-cuda", "first"],), (OURS + ["gpudev-cuda-alone", "first"],),
        (THEIRS + ["cuda.core", "first"],),
        runs=15, pause=GPU_PAUSE)
    row("gpudev cards", cards, "nvidia-smi -L", listing)
    row("gpudev --json", snapshot, "clinfo --raw and a bare CUDA reader", clinfo and clinfo + cuda)
    row("gpudev --json", snapshot, "until a bare cuInit returns", cuinit)
    row("gpudev monitor --once", once, "nvidia-smi", smi)
    row("Python, start to first attribute", first, "cuda.core", core)
    row("The same, scanning CUDA alone", alone, "cuda.core", core)
    python_rows("gpudev-cuda", "cuda.core", THEIRS)


def ticks():
    if not has_gpu():
        return
    heading("CPU time of a tick", "gpudev", "Against", "Theirs", "Times as fast")
    for ms, count, rounds in ((1000, 3, 3), (10, 60, 9)):
        commands = (
            f"bench-calls sample {ms}", f"bench-floor nvml {ms}", f"bench-calls start {ms}",
            THEIRS + ["pynvml", str(ms)], f"gpudev monitor --json --interval {ms / 1000}",
            f"nvidia-smi -i 0 --query-gpu={SMI_FIELDS} --format=csv,noheader -lms {ms}")
        times = zip(*([cpu_per_tick(each, count) for each in commands] for _ in range(rounds)))
        sample, floor, start, pynvml, command, smi = map(median_if_whole, times)
        for work, ours in (("sample()", sample), ("start()", start)):
            row(f"{work} at {1000 // ms} Hz", ours, "the bare NVML calls", floor)
            row(f"{work} at {1000 // ms} Hz", ours, "pynvml", pynvml)
        row(f"gpudev monitor --json at {1000 // ms} Hz", command, "nvidia-smi -lms", smi)


def opencl():
    heading("On this machine's OpenCL drivers", "gpudev", "Against", "Theirs", "Times as fast")
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run(["gpudev", "--json"], stdout=file, check=True)
        listing, snapshot, cards, replay = race(
            "clinfo -l", "gpudev --json", "gpudev cards", f"gpudev --from {file.name}", pause=0.05)
    for work, ours in (("--json", snapshot), ("cards", cards), ("--from a snapshot", replay)):
        row(f"gpudev {work}", ours, "clinfo -l", listing)
    ours, theirs = figures("bench-calls memory", "bench-floor icds")
    row("Peak memory after a scan", ours["peak"], "loading the ICDs", theirs.get(""),
        lambda kib: f"{kib / 1024:.1f} MiB")


def reads():
    heading("Reads", "gpudev", "Against", "Theirs", "Times as fast")
    found = figures("bench-calls reads", ["gjs", "-m", HERE / "reads.js"], "bench-reads-vala",
                    runs=5)
    for language, times in zip(("g_object_get()", "GJS", "Vala"), found):
        row(f"{language}, a driver's attribute", times["own"], "a plain GObject", times["plain"])
        row(f"{language}, one of GpuDevice", times["base"], "a plain GObject", times["plain"])
    row("A typed getter", found[0]["getter"], "clGetDeviceInfo", found[0]["driver"])
    python_rows("gpudev-cl", "pyopencl", OURS)


def with_devices(machine, count):
    icd = machine.icd()
    for i in range(count):
        icd.groups[f"device {i}"] = {**icd.groups["device 0"], "0x106A": f"hex:{i + 1:032x}"}
    icd.save()
    place = {"env": machine.without_sysfs().env, "cwd": machine.folder}
    [times] = figures("bench-calls devices", runs=1, **place)
    [times["gpudev diff"]] = race("gpudev diff snapshot.json snapshot.json", runs=7, **place)
    return times


def with_processes(machine, count):
    machine.amd_card("0000:00:01.0")
    for pid in range(1000, 1000 + count):
        client = f"drm-client-id: {pid}\ndrm-engine-gfx: 1 ns\ndrm-memory-vram: 1 KiB"
        machine.process(pid, "a", fds={0: ("/dev/null", ""), 1: ("/dev/null", ""), 3: (
            ("/dev/dri/renderD128", client) if pid % 10 == 0 else ("/dev/null", ""))})
    [drm] = figures("bench-calls tick", env=machine.env)

    (machine.root / "sys/bus/pci/devices/0000:00:01.0").unlink()
    shutil.rmtree(machine.root / "sys/class/drm")
    machine.card("nvidia")
    machine.nvml().device({"compute": " ".join(f"{pid}:1" for pid in range(1000, 1000 + count))})
    [nvml] = figures("bench-calls tick", env=machine.env)
    return {"a DRM tick, one in ten a client": drm["tick"],
            "an NVML tick, all clients": nvml["tick"],
            "gpudev metrics, all clients": race("gpudev metrics", runs=7, env=machine.env)[0]}


def scale():
    os.environ["GPUDEV_BUILD"] = sys.argv[1]
    sys.path.insert(0, str(HERE.parent))
    from machine import Machine

    for what, measure, counts in (("devices", with_devices, (1, 16, 256)),
                                  ("processes", with_processes, (50, 500, 5000))):
        columns = []
        for count in counts:
            with tempfile.TemporaryDirectory() as folder:
                machine = Machine(Path(folder))
                del machine.env["G_SLICE"]
                columns.append(measure(machine, count))
        heading(f"Fake {what}", *map(str, counts))
        for name in columns[0]:
            print(f"| {name} |", " | ".join(spell(column[name]) for column in columns), "|")


for variable in ("PATH", "LD_LIBRARY_PATH", "GI_TYPELIB_PATH"):
    os.environ[variable] = ":".join(filter(None, [str(BUILT), os.environ.get(variable)]))
os.environ["RUSTICL_ENABLE"] = os.environ.get("RUSTICL_ENABLE", "llvmpipe")

SECTIONS = {"gpu": gpu, "ticks": ticks, "opencl": opencl, "reads": reads, "scale": scale}
for section in sys.argv[2:] or SECTIONS:
    SECTIONS.get(section, lambda: sys.exit(f"The sections are {', '.join(SECTIONS)}"))()
