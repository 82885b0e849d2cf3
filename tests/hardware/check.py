"""Holds gpudev against NVIDIA's own tools, on a machine with an NVIDIA GPU. It only reads.

Run it with a Python that has cuda.bindings, pynvml and PyTorch, with gpudev, clinfo, vulkaninfo and
nvidia-smi on PATH. GI_PYTHON names a Python that has PyGObject.
"""

import json
import os
import re
import subprocess
import sys
import time
from fnmatch import fnmatchcase
from pathlib import Path

from cuda.bindings import driver

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
import abilities  # noqa: E402
import clinfo  # noqa: E402
import vulkaninfo  # noqa: E402
from checking import LOAD, check, failures  # noqa: E402
from tables import ROWS, TABLES, to_number  # noqa: E402

MIB = 1 << 20

# Our reading -> nvidia-smi's field, its unit in ours, and how far apart two moments may be.
READINGS = {
    "utilization": ("utilization.gpu", 1, 5),
    "memory-utilization": ("utilization.memory", 1, 10),
    "encoder-utilization": ("utilization.encoder", 1, 0),
    "decoder-utilization": ("utilization.decoder", 1, 0),
    "memory-used": ("memory.used", MIB, 1),
    "memory-free": ("memory.free", MIB, 1),
    "memory-reserved": ("memory.reserved", MIB, 1),
    "memory-total": ("memory.total", MIB, 1),
    "temperature": ("temperature.gpu", 1, 2),
    "memory-temperature": ("temperature.memory", 1, 2),
    "power": ("power.draw", 1, 15),
    "power-limit": ("enforced.power.limit", 1, 0.01),
    "fan": ("fan.speed", 1, 2),
    "clock-hz": ("clocks.gr", 1e6, 120),
    "memory-clock-hz": ("clocks.mem", 1e6, 0),
    "throttle-reasons": ("clocks_event_reasons.active", 1, 0),
    "ecc-corrected-errors": ("ecc.errors.corrected.volatile.total", 1, 0),
    "ecc-uncorrected-errors": ("ecc.errors.uncorrected.volatile.total", 1, 0),
}

LIST_CARDS = """
import sys
from gi.repository import Gpu
for device in Gpu.Registry.get_default():
    if device.uuid == sys.argv[1]:
        print(device.__gtype__.name, device.card and device.card.id)
"""


def run(*command, **keywords):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **keywords).stdout


def smi(query, card):
    text = run("nvidia-smi", query, "--format=csv,noheader,nounits", "-i", card["pci-address"])
    return [line.split(", ") for line in text.splitlines()]


def check_cuda(device):
    driver.cuInit(0)
    _, handle = driver.cuDeviceGet(device["ordinal"])
    wrong, numbers = [], set()
    for constant, attribute in driver.CUdevice_attribute.__members__.items():
        code, value = driver.cuDeviceGetAttribute(attribute, handle)
        if constant not in ROWS:
            # cuda.bindings may be newer than the driver, and than gpudev.
            wrong += [(constant, value, "no row")] if code == 0 else []
            continue
        row = ROWS[constant]
        ours = to_number(row, device[row.name]) % 2**32 if row.name in device else None
        if ours != (value % 2**32 if code == 0 else None):
            wrong.append((constant, value, ours))
        if code == 0:
            numbers.add(row.number)
    check(f"{len(numbers)} attributes equal cuda.bindings'", not wrong, wrong)
    check("total memory", device["total-memory"] == driver.cuDeviceTotalMem(handle)[1])
    check("driver version",
          [[device["driver-version"]]] == smi("--query-gpu=driver_version", device))
    if device["name"] == "NVIDIA H100 80GB HBM3":
        derived = (device["cuda-cores"], round(device["peak-fp32-flops"] / 1e12, 1),
                   round(device["memory-bandwidth"] / 1e12, 2))
        check("cores, TFLOP/s and TB/s", derived == (16896, 66.9, 3.35), derived)


def check_vulkan(snapshot, cuda):
    same = [d for d in snapshot["devices"]
            if d["api"] == "vulkan" and d.get("uuid") == cuda["uuid"]]
    check("the GPU is listed under Vulkan", len(same) == 1)
    if not same:
        return

    count, wrong = vulkaninfo.compare(run("vulkaninfo"), snapshot)
    check(f"{count} values equal vulkaninfo's", not wrong, wrong)
    for name in ("name", "vendor", "pci-address", "driver-version", "compute-units", "simd-width"):
        check(f"Vulkan's {name} is CUDA's", same[0].get(name) == cuda[name], same[0].get(name))
    if "VK_KHR_cooperative_matrix" in same[0]["extensions"]:
        products = same[0].get("cooperative-matrices", [])
        check("it has products of float16 matrices",
              any(product[3:5] == ["float16"] * 2 for product in products), products[:3])

    cards = run(os.environ.get("GI_PYTHON", "/usr/bin/python3"), "-c", LIST_CARDS, cuda["uuid"])
    check("the CUDA, OpenCL and Vulkan devices have one card", cards.splitlines() == [
        f"Gpu{api}Device pci:{cuda['pci-address']}" for api in ("Cuda", "Cl", "Vk")], cards)


def read_card(device, *options):
    """The last reading that gpudev monitor prints with these options, of at most three."""
    with subprocess.Popen(["gpudev", "monitor", "--json", *options], stdout=subprocess.PIPE) as p:
        lines = [line for _, line in zip(range(3), p.stdout)]
    return next(card for card in json.loads(lines[-1])["cards"]
                if card["id"] == "pci:" + device["pci-address"])


def check_readings(when, device):
    query = "--query-gpu=" + ",".join(field for field, _, _ in READINGS.values())
    before, ours, after = smi(query, device)[0], read_card(device, "--once"), smi(query, device)[0]
    for (name, (_, unit, slack)), *texts in zip(READINGS.items(), before, after):
        value = ours.get(name)
        if "N/A" in texts[0]:
            check(f"{when}: {name} is missing", value is None, value)
            continue
        if name == "throttle-reasons":
            value = to_number(next(r for r in TABLES["GpuMonitor"].rows if r.name == name), value)
        theirs = [int(text, 0) if text.startswith("0x") else float(text) for text in texts]
        check(f"{when}: {name}",
              value is not None and min(theirs) - slack <= value / unit <= max(theirs) + slack,
              (value and value / unit, theirs))


def check_under_load(device):
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": device["visible-id"]}
    with subprocess.Popen([sys.executable, "-c", LOAD], stdout=subprocess.PIPE,
                          env=environment) as load:
        try:
            load.stdout.readline()
            time.sleep(4)
            check_readings("under load", device)
            ours = {process["pid"]: process for process in read_card(device)["processes"]}
            theirs = dict(smi("--query-compute-apps=pid,used_memory", device))
            check("the processes are nvidia-smi's",
                  {str(pid): str(p["memory-used"] // MIB) for pid, p in ours.items()} == theirs)
            check("the load is listed, and busy", ours.get(load.pid, {}).get("utilization", 0) > 50,
                  ours)
        finally:
            load.kill()


def check_monitor_follows_a_load(device):
    """One run of gpudev monitor, from before a job starts until after it has ended."""
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": device["visible-id"]}
    command = ["gpudev", "monitor", "--json", "--interval", "0.25"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as monitor:
        def comes_to(condition):
            for _, line in zip(range(240), monitor.stdout):
                card = next(card for card in json.loads(line)["cards"]
                            if card["id"] == "pci:" + device["pci-address"])
                if card["state"] != "active" or condition(card):
                    return card["state"] == "active"
            return False

        def is_idle(card):
            return card["utilization"] == 0 and not card["processes"]

        check("the monitor starts idle", comes_to(is_idle))
        with subprocess.Popen([sys.executable, "-c", LOAD], stdout=subprocess.DEVNULL,
                              env=environment) as load:
            check("it follows the job", comes_to(
                lambda card: card["utilization"] > 90 and card["power"] > 200
                and load.pid in [process["pid"] for process in card["processes"]]))
            load.kill()
        check("it is idle again", comes_to(is_idle))
        monitor.terminate()


def check_the_manual_names_each_field():
    named = re.findall(r"`([\w.]+\*?)`", (HERE.parents[1] / "docs/from-nvidia.md").read_text())
    fields = re.findall(r'^"([a-z][\w.]+)"', run("nvidia-smi", "--help-query-gpu"), re.M)
    lacking = [field for field in fields if not any(fnmatchcase(field, name) for name in named)]
    check(f"the manual has each of {len(fields)} fields", len(fields) > 100 and not lacking,
          lacking)


def main():
    text = run("gpudev", "--json")
    snapshot = json.loads(text)
    device = snapshot["devices"][0]
    check("the GPU is listed under both APIs", ["cuda", "opencl"]
          == [d["api"] for d in snapshot["devices"] if d.get("uuid") == device["uuid"]][:2])
    check("the snapshot replays", run("gpudev", "--from", "-", "--json", input=text) == text)
    count, wrong = clinfo.compare(run("clinfo", "--raw"), snapshot)
    check(f"{count} values equal clinfo's", not wrong, wrong)
    check_vulkan(snapshot, device)
    for result in abilities.compare(snapshot):
        check(*result)
    check_the_manual_names_each_field()

    time.sleep(2)
    check_readings("idle", device)
    check("handles, cards and fork", subprocess.run(
        [os.environ.get("GI_PYTHON", "/usr/bin/python3"), HERE / "in_process.py"]).returncode == 0)
    check("facts, the profile, traffic, energy, health and events", subprocess.run(
        [os.environ.get("GI_PYTHON", "/usr/bin/python3"), HERE / "node.py", sys.executable,
         device["pci-address"]]).returncode == 0)
    check("jobs", subprocess.run([sys.executable, HERE / "jobs.py"]).returncode == 0)
    check("the monitor in a terminal",
          subprocess.run([sys.executable, HERE / "screen.py"]).returncode == 0)
    check_monitor_follows_a_load(device)
    check_under_load(device)
    check_cuda(device)
    print(f"{len(failures)} failed")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
