"""Runs a job, and reports its GPUs' energy and peak memory: measure_job.py PROGRAM [ARGUMENT…]

The figures are those of whole cards, so they include any other job that shares one."""

import subprocess
import sys
import time

import gi

gi.require_version("Gpu", "1.0")
from gi.repository import Gpu  # noqa: E402

if len(sys.argv) < 2:
    sys.exit(__doc__)

# CUDA's devices follow CUDA_VISIBLE_DEVICES. Without any, the job may use each card.
cards = [device.card for device in Gpu.Registry.get_default().list_devices(Gpu.Api.CUDA)
         if device.card] or list(Gpu.CardList.get_default())
monitors = [Gpu.Monitor.new(card) for card in cards]
peaks: dict[Gpu.Monitor, int] = {}


def sample() -> None:
    for monitor in monitors:
        monitor.sample()
        if monitor.memory_used is not None:
            peaks[monitor] = max(peaks.get(monitor, 0), monitor.memory_used)


for monitor in monitors:
    monitor.readings = Gpu.Readings.BASIC | Gpu.Readings.ENERGY
sample()
starts = [monitor.energy for monitor in monitors]

job = subprocess.Popen(sys.argv[1:])
while job.returncode is None:
    time.sleep(0.1)
    job.poll()
    sample()

for monitor, start in zip(monitors, starts):
    end = monitor.energy
    energy = "unknown" if start is None or end is None or end < start else f"{end - start:.0f} J"
    peak = f"{peaks[monitor] / 2**30:.1f} GiB" if monitor in peaks else "unknown"
    print(f"{monitor.id}: energy {energy}, peak memory {peak}", file=sys.stderr)
sys.exit(job.returncode if job.returncode >= 0 else 128 - job.returncode)
