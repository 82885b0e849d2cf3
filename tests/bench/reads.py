"""Times reads from Python, and prints "NAME<tab>NANOSECONDS" lines: reads.py LIBRARY [first]

With "first" it prints one attribute and ends, to be timed from outside.
"""

import sys
import time


def with_gpudev(api, alone=False):
    import gi
    gi.require_version("Gpu", "1.0")
    from gi.repository import Gpu
    registry = Gpu.Registry.peek_default()
    registry.scan(Gpu.Api.CUDA if alone else Gpu.Api.ALL)
    device = registry.find(f"{api}:0")
    return device, {"one": "device.warp_size" if api == "cuda" else "device.max_samplers",
                    "changing": "device.compute_mode" if api == "cuda" else "device.available",
                    "all": "device.as_dict()"}


def readable(source, names):
    """A statement that reads each of the attributes that work."""
    def works(name):
        try:
            return not callable(getattr(source, name))
        except Exception:
            return False
    return ", ".join(f"device.{name}" for name in names if name[0] != "_" and works(name))


def with_cuda_core():
    from cuda.core import Device
    device = Device(0).properties
    return device, {"one": "device.warp_size", "changing": "device.compute_mode",
                    "all": lambda: readable(device, dir(device))}


def with_pyopencl():
    import pyopencl as cl
    device = cl.get_platforms()[0].get_devices()[0]
    return device, {"one": "device.max_samplers", "changing": "device.available",
                    "all": lambda: readable(device, map(str.lower, dir(cl.device_info)))}


device, statements = {"gpudev-cuda": lambda: with_gpudev("cuda"), "cuda.core": with_cuda_core,
                      "gpudev-cl": lambda: with_gpudev("cl"), "pyopencl": with_pyopencl,
                      "gpudev-cuda-alone": lambda: with_gpudev("cuda", alone=True)}[sys.argv[1]]()
if sys.argv[2:] == ["first"]:
    print(eval(statements["one"]), flush=True)
    sys.exit()

import timeit  # noqa: E402

statements = {name: made() if callable(made) else made for name, made in statements.items()}
for name, statement in statements.items():
    timer = timeit.Timer(statement, "device = the_device", globals={"the_device": device})
    print(f"{name}, the first time\t{timer.timeit(1) * 1e9}")
    repeats = max(1, int(0.01 / (timer.timeit(10) / 10)))
    print(f"{name}\t{sorted(timer.repeat(9, repeats))[4] / repeats * 1e9}")

# Each read here is a single one, and so meets the cold caches that a refresh leaves. The peers have
# nothing to refresh, and sleep instead.
timer = timeit.Timer(statements["all"], "device = the_device; refresh()", globals={
    "the_device": device, "refresh": getattr(device, "refresh", lambda: time.sleep(0.05))})
print(f"all, after a refresh\t{sorted(timer.repeat(15, 1))[7] * 1e9}")
