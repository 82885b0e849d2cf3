"""Picks the CUDA device with the most free memory, and forks workers onto it.

CUDA does not work in a child that is forked after it was initialised. Listing devices and asking
for their free memory do not initialise it.
"""

import multiprocessing
import os
import sys

import gi

gi.require_version("Gpu", "1.0")
from gi.repository import GLib, Gpu  # noqa: E402


def free_memory(device: Gpu.CudaDevice) -> int:
    try:
        return int(device.query_free_memory())
    except GLib.Error as error:
        print(error.message, file=sys.stderr)
        # A card that sleeps holds nothing.
        asleep = device.card is not None and device.card.power_state == Gpu.PowerState.SUSPENDED
        return (device.total_memory or 0) if asleep else 0


def work(number: int) -> str:
    # Here a real worker would import torch, or whatever it computes with.
    return f"worker {number} has {Gpu.CudaDevice.from_handle(0).visible_id}"


registry = Gpu.Registry.peek_default()
registry.scan(Gpu.Api.CUDA)
if len(registry) == 0:
    sys.exit("There is no CUDA device")

os.environ["CUDA_VISIBLE_DEVICES"] = max(registry, key=free_memory).visible_id
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(*pool.map(work, range(2)), sep="\n")
