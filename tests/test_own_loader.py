"""Programs that bring a renamed OpenCL loader of their own, as pyopencl's wheels do."""

import os
import re
import sys
from pathlib import Path

import pytest

from machine import write
from programs import python

LOADER, RENAMED = "libOpenCL.so.1", "libOwnOCL.so.1"

OPEN_LOADER = f"""
        import ctypes
        loader = ctypes.CDLL({RENAMED!r}, int(sys.argv[1]))

        def get_first_device():
            platform, device = ctypes.c_void_p(), ctypes.c_void_p()
            every_type = ctypes.c_uint64(0xFFFFFFFF)
            assert loader.clGetPlatformIDs(1, ctypes.byref(platform), None) == 0
            assert loader.clGetDeviceIDs(platform, every_type, 1, ctypes.byref(device), None) == 0
            return device.value

        def has_systems_loader():
            with open("/proc/self/maps") as maps:
                return {LOADER!r} in maps.read()
"""


@pytest.fixture
def machine(machine):
    """Has PoCL, and a copy of the system's loader with another soname."""
    source = f"import ctypes; ctypes.CDLL({LOADER!r}); print(open('/proc/self/maps').read())"
    maps = machine.real_icd("pocl").run(sys.executable, "-c", source).stdout
    system = Path(re.search(rf"/\S+/{LOADER}\S*", maps)[0])
    write(machine.lib / RENAMED, system.read_bytes().replace(LOADER.encode(), RENAMED.encode()))
    return machine


def test_its_handles_and_sub_devices_need_no_other_loader(machine):
    write(machine.lib / LOADER, b"")
    python(machine, OPEN_LOADER + """
        handle = get_first_device()
        device = Gpu.ClDevice.from_handle(handle)
        assert device.query_handle() == handle and device.refresh()

        part = device.partition_equally(1)[0]
        units = ctypes.c_uint()
        assert loader.clGetDeviceInfo(ctypes.c_void_p(part.query_handle()), 0x1002,
                                      ctypes.c_size_t(4), ctypes.byref(units), None) == 0
        assert units.value == 1 and part.parent_device is device
    """, os.RTLD_LOCAL)


@pytest.mark.parametrize("is_global", [False, True], ids=["private", "linked"])
def test_a_listed_device_has_the_handle_that_it_gives(machine, is_global):
    python(machine, OPEN_LOADER + f"""
        [device] = Gpu.Registry.get_default()
        assert not has_systems_loader()
        assert device.query_handle() == get_first_device()
        assert Gpu.ClDevice.from_handle(get_first_device()) is device
        assert has_systems_loader() is {not is_global}
    """, os.RTLD_GLOBAL if is_global else os.RTLD_LOCAL)
