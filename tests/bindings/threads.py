"""Four threads look up, read, tag and drop devices, and make, read and drop sub-devices."""

import sys
from concurrent.futures import ThreadPoolExecutor

import gi

gi.require_version("Gpu", "1.0")
from gi.repository import Gpu  # noqa: E402

sys.setswitchinterval(1e-5)


def work(number):
    for i in range(60):
        device = Gpu.Registry.get_default().find("cl:0")
        assert Gpu.ClDevice.from_handle(device.query_handle()).total_memory > 0
        device.tag = number
        assert device.refresh() and device.available

        parts = device.partition_by_counts([1])
        assert parts[0].compute_units == 1 and parts[0].parent_device is device
        parts[0].tag = i
        assert Gpu.ClDevice.from_handle(parts[0].query_handle()).tag == i
        del device, parts


with ThreadPoolExecutor(4) as pool:
    list(pool.map(work, range(4)))
