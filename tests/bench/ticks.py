"""Reads the first card from Python: ticks.py gpudev|pynvml [MILLISECONDS]

It prints the free memory and ends, or with an interval prints the basic readings at each tick.
"""

import sys
import time

interval = int(sys.argv[2]) / 1000 if sys.argv[2:] else None


def with_gpudev():
    import gi
    gi.require_version("Gpu", "1.0")
    from gi.repository import Gpu
    monitor = Gpu.Monitor(card=Gpu.CardList.get_default()[0], readings=Gpu.Readings.BASIC)
    if interval is None:
        monitor.fields = ["memory-free"]
        monitor.sample()
        print(monitor.memory_free, flush=True)
        return
    for reading in monitor.watch(interval):
        print(reading.utilization, flush=True)


def with_pynvml():
    import pynvml as n
    n.nvmlInit()
    card = n.nvmlDeviceGetHandleByIndex(0)
    if interval is None:
        print(n.nvmlDeviceGetMemoryInfo(card).free, flush=True)
        return
    while True:
        n.nvmlDeviceGetMemoryInfo(card, n.nvmlMemory_v2)
        for call in (n.nvmlDeviceGetEncoderUtilization, n.nvmlDeviceGetDecoderUtilization,
                     n.nvmlDeviceGetPowerUsage, n.nvmlDeviceGetEnforcedPowerLimit,
                     n.nvmlDeviceGetCurrentClocksEventReasons, n.nvmlDeviceGetPerformanceState):
            call(card)
        n.nvmlDeviceGetTemperature(card, 0)
        for clock in (0, 2, 3):
            n.nvmlDeviceGetClockInfo(card, clock)
        n.nvmlDeviceGetFieldValues(card, [82, 3, 4])
        print(n.nvmlDeviceGetUtilizationRates(card).gpu, flush=True)
        time.sleep(interval)


{"gpudev": with_gpudev, "pynvml": with_pynvml}[sys.argv[1]]()
