"""What each API says that a device can do, in GpuDevice's own attributes."""

import pytest

from fakes.vulkan_driver import VulkanDriver, version
from tables import ROWS

NAMES = ("supports-fp16", "matrix-types", "max-allocation-size", "max-work-group-counts",
         "max-local-mem-size")
INTEL = "cl_intel_subgroup_matrix_multiply_accumulate"


def test_an_h100(machine):
    machine.h100()
    cuda, opencl = machine.devices()
    assert [cuda.get(name) for name in NAMES] == [
        True, ["fp16", "bf16", "tf32", "fp64", "fp8", "int8"], cuda["total-memory"],
        [2**31 - 1, 65535, 65535], 227 << 10]
    assert [opencl.get(name) for name in NAMES] == [
        False, None, opencl["max-mem-alloc-size"], None, 48 << 10]


def cuda_device(machine, **attributes):
    machine.cuda().device({ROWS[f"CU_DEVICE_ATTRIBUTE_{name}"].number: value
                           for name, value in attributes.items()})
    return machine.devices()[0]


@pytest.mark.parametrize("major, minor, fp16, types, local_kib", [
    (5, 2, False, [], 48), (5, 3, True, [], 48), (7, 0, True, ["fp16"], 227),
    (7, 5, True, ["fp16", "int8"], 227), (8, 6, True, ["fp16", "bf16", "tf32", "int8"], 227),
    (12, 0, True, ["fp16", "bf16", "tf32", "fp8", "fp4", "int8"], 227),
    (9, 1, True, None, 227), (13, 0, True, None, 227), (9, None, None, None, 227)])
def test_a_compute_capability(machine, major, minor, fp16, types, local_kib):
    device = cuda_device(machine, COMPUTE_CAPABILITY_MAJOR=major, COMPUTE_CAPABILITY_MINOR=minor)
    assert (device.get("supports-fp16"), device.get("matrix-types")) == (fp16, types)
    assert device["max-local-mem-size"] == local_kib << 10


def test_what_cuda_refuses_is_missing(machine):
    device = cuda_device(machine, MAX_GRID_DIM_Y=None, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN=None)
    assert not {"max-work-group-counts", "max-local-mem-size"} & set(device)


@pytest.mark.parametrize("extensions, fp16, types", [
    ("cl_khr_fp16", True, None), (INTEL, False, ["fp16", "bf16", "int8"]),
    (f"{INTEL} {INTEL}_tf32", False, ["fp16", "bf16", "tf32", "int8"]), (None, None, None)])
def test_opencls_extensions(machine, extensions, fp16, types):
    machine.icd().device({"0x1030": extensions and f"text:{extensions}"})
    [device] = machine.devices()
    assert (device.get("supports-fp16"), device.get("matrix-types")) == (fp16, types)


def products(*pairs):
    return {"extensions": "VK_KHR_cooperative_matrix",
            "matrices": [(0, 0, 16, 16, 16, a, b, 2, 2, 0, 3) for a, b in pairs]}


@pytest.mark.parametrize("values, name, expected", [
    (products(), "matrix-types", []), (products((1, 1), (99, 99)), "matrix-types", []),
    (products((0, 7), (1000141000, 1000491003)), "matrix-types", ["fp16", "bf16", "fp8", "int8"]),
    ({}, "supports-fp16", False), ({"apiVersion": version(1, 1)}, "supports-fp16", None),
    ({"maxMemoryAllocationSize": 900, "maxBufferSize": 700}, "max-allocation-size", 700),
    ({"maxMemoryAllocationSize": 2**64 - 1, "apiVersion": version(1, 2),
      "heaps": [(50, 1), (90, 0), (20, 1)]}, "max-allocation-size", 50),
    ({"apiVersion": version(1, 0)}, "max-allocation-size", None)])
def test_vulkans_answers(machine, values, name, expected):
    VulkanDriver(machine, **values)
    assert machine.devices()[0].get(name) == expected
