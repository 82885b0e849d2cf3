"""The part of check.py that needs gpudev in its own process."""

import os
import re
from ctypes import CDLL, byref, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

import gi

gi.require_version("Gpu", "1.0")
from gi.repository import GLib, Gpu  # noqa: E402


def use_cuda(handle):
    cuda, context, memory = CDLL("libcuda.so.1"), c_void_p(), c_uint64()
    assert cuda.cuInit(0) == 0
    assert cuda.cuDevicePrimaryCtxRetain(byref(context), handle) == 0
    assert cuda.cuCtxSetCurrent(context) == 0
    assert cuda.cuMemAlloc_v2(byref(memory), c_size_t(4096)) == 0
    assert cuda.cuMemsetD8_v2(memory, 7, c_size_t(4096)) == 0


def use_opencl(handle):
    cl, code = CDLL("libOpenCL.so.1"), c_int(-1)
    cl.clCreateContext.restype = c_void_p
    context = cl.clCreateContext(None, 1, byref(c_void_p(handle)), None, None, byref(code))
    assert code.value == 0
    cl.clCreateBuffer(c_void_p(context), c_uint64(1), c_size_t(4096), None, byref(code))
    assert code.value == 0


def child_can_use_cuda():
    if (pid := os.fork()) == 0:
        use_cuda(0)
        os._exit(0)
    return os.waitpid(pid, 0)[1] == 0


def finish(start, end):
    results = []
    start(None, lambda _, result: results.append(result))
    while not results:
        GLib.MainContext.default().iteration(True)
    return end(results[0])


registry = Gpu.Registry.get_default()
first = registry.find("cuda:0")
second = registry.find(f"cl:{first.uuid}")
assert first.card is not None and first.card is second.card
assert registry.list_devices_for_card(first.card)[:2] == [first, second]
assert first.refresh() and second.refresh()
assert not re.search(r"libcuda|libnvidia", Path("/proc/self/maps").read_text())
assert child_can_use_cuda()

monitor = Gpu.Monitor.new(first.card)
monitor.sample()
assert abs(first.query_free_memory() - monitor.memory_free) < 64 << 20
assert abs(second.query_free_memory() - monitor.memory_free) < 64 << 20
assert first.total_memory == monitor.memory_total - monitor.memory_reserved
assert not re.search(r"libcuda|libnvidia", Path("/proc/self/maps").read_text())
assert len(os.listdir("/proc/self/task")) == 1
monitor.stop()
assert child_can_use_cuda()

assert finish(first.query_free_memory_async, first.query_free_memory_finish) > 0
assert finish(monitor.sample_async, monitor.sample_finish) and monitor.power > 0
assert finish(first.refresh_async, first.refresh_finish)
assert finish(first.load_async, first.load_finish)

use_cuda(first.query_handle())
use_opencl(second.query_handle())
assert Gpu.CudaDevice.from_handle(first.query_handle()) is first
assert Gpu.ClDevice.from_handle(second.query_handle()) is second
assert Gpu.ClPlatform.from_handle(second.platform.query_handle()) is second.platform
assert first.refresh() and second.refresh()
