"""The part of check.py that holds facts, the profile, traffic, energy, health and events against
nvidia-smi and against work whose size is known. argv has a Python with PyTorch, and the address."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

import gi

from checking import check, failures

gi.require_version("Gpu", "1.0")
from gi.repository import Gpu  # noqa: E402

TORCH_PYTHON, ADDRESS = sys.argv[1:]
EVERYTHING = Gpu.Readings(0x1FF)

# Our name -> nvidia-smi's field, and its unit in ours or what its words stand for.
ON = {"Enabled": True, "Disabled": False, "Yes": True, "No": False}
FACTS = {
    "serial": ("serial", str), "driver_index": ("index", 1),
    "vbios_version": ("vbios_version", str),
    "driver_version": ("driver_version", str), "max_clock_hz": ("clocks.max.graphics", 1e6),
    "max_memory_clock_hz": ("clocks.max.memory", 1e6), "min_power_limit": ("power.min_limit", 1),
    "default_power_limit": ("power.default_limit", 1), "max_power_limit": ("power.max_limit", 1),
    "ecc_enabled": ("ecc.mode.current", ON.get), "mig_enabled": ("mig.mode.current", ON.get),
    "persistence_enabled": ("persistence_mode", ON.get), "uuid": ("uuid", lambda text: text[4:]),
    "subsystem_vendor_id": ("pci.sub_device_id", lambda text: int(text, 16) & 0xFFFF),
    "subsystem_device_id": ("pci.sub_device_id", lambda text: int(text, 16) >> 16),
}
READINGS = {
    "performance_state": ("pstate", lambda text: int(text[1:])),
    "video_clock_hz": ("clocks.video", 1e6), "link_width": ("pcie.link.width.current", 1),
    "link_speed": ("pcie.link.gen.current", {"3": 8, "4": 16, "5": 32, "6": 64}.get),
    "lifetime_ecc_corrected_errors": ("ecc.errors.corrected.aggregate.total", 1),
    "lifetime_ecc_uncorrected_errors": ("ecc.errors.uncorrected.aggregate.total", 1),
    "remap_pending": ("remapped_rows.pending", ON.get),
    "remap_failed": ("remapped_rows.failure", ON.get),
    "recovery_action": ("gpu_recovery_action", {"None": Gpu.RecoveryAction.NONE}.get),
    "power_throttle_time": ("clocks_event_reasons_counters.sw_power_cap", 1e-6),
    "thermal_throttle_time": ("clocks_event_reasons_counters.sw_thermal_slowdown", 1e-6),
}

PRODUCT = """
a = torch.randn(8192, 8192, device="cuda", dtype=torch.{})
print(0, flush=True)
while True:
    a @ a
"""
COPY = """
host = torch.empty(1 << 30, dtype=torch.uint8).pin_memory()
there = host.cuda()
start = time.monotonic()
for _ in range(20):
    there.copy_(host)
print((20 << 30) / (time.monotonic() - start), flush=True)
while True:
    there.copy_(host)
"""
NVML = """
import json, pynvml as n
n.nvmlInit()
h = n.nvmlDeviceGetHandleByPciBusId({!r})
print(json.dumps({{
    "shutdown_temperature": n.nvmlDeviceGetTemperatureThreshold(h, 0),
    "slowdown_temperature": n.nvmlDeviceGetTemperatureThreshold(h, 1),
    "link_replays": n.nvmlDeviceGetPcieReplayCounter(h),
    "remapped_rows": sum(n.nvmlDeviceGetRemappedRows(h)[:2]),
    "energy": n.nvmlDeviceGetTotalEnergyConsumption(h) / 1000}}))
"""


def smi(*arguments):
    return subprocess.check_output(["nvidia-smi", *arguments, "-i", ADDRESS], text=True)


def ask_smi(table):
    fields = ",".join(field for field, _ in table.values())
    texts = smi(f"--query-gpu={fields}", "--format=csv,noheader,nounits").strip().split(", ")
    return {name: None if "N/A" in text else how(text) if callable(how) else float(text) * how
            for (name, (_, how)), text in zip(table.items(), texts)}


def check_between(when, ours, before, after, slack=0.0):
    for name, first in before.items():
        value, last = getattr(ours, name), after[name]
        near = (isinstance(first, float) and value is not None
                and min(first, last) * (1 - slack) <= value <= max(first, last) * (1 + slack))
        check(f"{when}: {name}", value in (first, last) or near, (value, first, last))


def check_readings(when, monitor):
    before = ask_smi(READINGS)
    monitor.sample()
    check_between(when, monitor, before, ask_smi(READINGS), 0.05)


def check_facts(card, monitor):
    facts = ask_smi(FACTS)
    check_between("fact", card, facts, facts)
    check("fact: architecture", f": {card.architecture}\n" in smi("-q"), card.architecture)

    monitor.sample()
    theirs = json.loads(run_python(NVML.format(ADDRESS)).communicate()[0])
    energy = monitor.energy
    monitor.sample()
    check("energy is pynvml's", energy <= theirs.pop("energy") <= monitor.energy, energy)
    for name, value in theirs.items():
        ours = getattr(card if "temperature" in name else monitor, name)
        check(f"{name} is pynvml's", ours == value, (ours, value))


def run_python(source):
    """This Python's own settings would mislead the other."""
    return subprocess.Popen([TORCH_PYTHON, "-E", "-c", source], stdout=subprocess.PIPE, text=True)


@contextmanager
def working(source, monitor):
    """Gives the number that the work prints, once the monitor has a reading of a second of it."""
    with run_python("import time, torch\n" + source) as work:
        try:
            number = float(work.stdout.readline())
            for _ in range(3):
                time.sleep(1)
                monitor.sample()
            yield number, work.pid
        finally:
            work.kill()


def check_profile(when, monitor):
    names = ["sm_utilization", "sm_occupancy", "tensor_utilization", "memory_bandwidth_utilization",
             "fp64_utilization", "fp32_utilization", "fp16_utilization"]
    line = smi("dmon", "-s", "p", "-c", "3", "--gpm-metrics", "2,3,5,10,11,12,13").splitlines()[-1]
    monitor.sample()
    for name, text in zip(names, line.split()[-len(names):]):
        ours = getattr(monitor, name)
        check(f"{when}: {name} is dmon's", abs(ours - float(text)) <= 4, (round(ours, 1), text))


def check_energy(monitor):
    monitor.sample()
    start, joules, last = monitor.energy, 0, time.monotonic()
    for _ in range(40):
        time.sleep(0.1)
        monitor.sample()
        joules += monitor.power * (time.monotonic() - last)
        last = time.monotonic()
    counted = monitor.energy - start
    check("energy is the integral of power", abs(counted / joules - 1) < 0.05, (counted, joules))


def check_verdict(when):
    found = subprocess.run(["gpudev", "check", "--json", "-n", "1"], stdout=subprocess.PIPE)
    report = json.loads(found.stdout)
    check(f"{when}: check finds nothing", (found.returncode, report["verdict"]) == (0, "healthy"),
          report)


def main():
    cards = Gpu.CardList.get_default()
    cards.scan()
    card = cards.find(ADDRESS)
    # The changes of the clocks are then added to an event set that exists.
    monitor, events = Gpu.Monitor(card=card, readings=Gpu.Readings.EVENTS), []
    monitor.sample()
    monitor.readings = EVERYTHING
    monitor.connect("event", lambda _, event: events.append(event.kind))
    check_facts(card, monitor)
    check_readings("idle", monitor)
    check_profile("idle", monitor)

    with working(PRODUCT.format("bfloat16"), monitor) as (_, pid):
        check("a bf16 product keeps the tensor cores busy", monitor.tensor_utilization > 70)
        [process] = [process for process in monitor.processes if process.pid == pid]
        check("its owner is known", process.user and process.cgroup and "torch" in process.command,
              (process.uid, process.user, process.cgroup))
        check_profile("bf16", monitor)
        check_readings("under load", monitor)
        check_energy(monitor)
        check("a busy card has no finding", monitor.list_findings() == [])
        check_verdict("under load")
    with working(PRODUCT.format("float32"), monitor):
        check("an fp32 product does not", monitor.tensor_utilization < 5 < monitor.fp32_utilization)
        check_profile("fp32", monitor)
    with working(COPY, monitor) as (rate, _):
        # The link carries each packet's header too.
        check("the link's rate is the copy's", 0.95 < monitor.link_receive_rate / rate < 1.25,
              (monitor.link_receive_rate, rate, monitor.link_send_rate))

    check("events arrive", set(events) == {Gpu.EventKind.CLOCK_CHANGE}, len(events))
    check_verdict("idle")
    picked = subprocess.check_output(["gpudev", "pick", "memory-free>=1GiB"], text=True)
    check("pick names the GPU", picked.strip() == f"GPU-{card.uuid}", picked.strip())
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
