"""Picks GPUs, and runs a worker on each, on the CPUs nearest to it.

pin_workers.py COUNT [REQUIREMENT…] -- PROGRAM [ARGUMENT…]"""

import os
import subprocess
import sys

import gi

gi.require_version("Gpu", "1.0")
from gi.repository import GLib, Gpu  # noqa: E402


def cpus_in(text: str) -> set[int]:
    """Reads a list such as 0-23,48-71."""
    spans = [span.split("-") for span in text.split(",") if span]
    return {cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)}


if "--" not in sys.argv[2:-1] or not sys.argv[1].isdecimal():
    sys.exit(__doc__)
dashes = sys.argv.index("--")

try:
    devices = Gpu.Registry.get_default().pick(int(sys.argv[1]), sys.argv[2:dashes])
except GLib.Error as error:
    sys.exit(error.message)

allowed = os.sched_getaffinity(0)
workers = []
for rank, device in enumerate(devices):
    # A child starts with its parent's CPUs. A batch job may have none of those near the card.
    near = cpus_in(device.card.local_cpus or "") if device.card else set()
    os.sched_setaffinity(0, near & allowed or allowed)
    workers.append(subprocess.Popen(sys.argv[dashes + 1:], env={
        **os.environ, "CUDA_VISIBLE_DEVICES": device.visible_id or "",
        "RANK": str(rank), "WORLD_SIZE": str(len(devices))}))

sys.exit(1 if any([worker.wait() for worker in workers]) else 0)
