"""Runs a kernel, through pyopencl, on the largest OpenCL device that computes in doubles."""

import sys

import gi
import numpy
import pyopencl as cl

gi.require_version("Gpu", "1.0")
from gi.repository import Gpu  # noqa: E402

SOURCE = "kernel void square(global double *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }"

able = [device for device in Gpu.Registry.get_default().list_devices(Gpu.Api.OPENCL)
        if device.supports_fp64 and device.compiler_available]
if not able:
    sys.exit("No OpenCL device computes in double precision")
best = max(able, key=lambda device: (bool(device.device_type & Gpu.DeviceType.GPU),
                                     device.total_memory or 0))

context = cl.Context([cl.Device.from_int_ptr(best.query_handle())])
queue = cl.CommandQueue(context)
numbers = numpy.array([1.0, 2.0, 3.0, 4.0])
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
cl.Program(context, SOURCE).build().square(queue, numbers.shape, None, buffer)
cl.enqueue_copy(queue, numbers, buffer)
print(f"{best.format('name')}:", *numbers.astype(int))
