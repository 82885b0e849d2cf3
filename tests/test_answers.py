"""What drivers answer, well and badly, and what becomes of it."""

import struct

import pytest

import clinfo
from machine import DATA, UUID, find_oclgrind, Driver
from tables import TABLES, to_number

CL = {row.name: f"0x{row.number:04X}" for row in TABLES["GpuClDevice"].rows if row.number}


def opencl(machine, answers):
    machine.icd().device({CL[name]: answer for name, answer in answers.items()})
    [device] = machine.devices()
    return device


def cuda(machine, answers, **keywords):
    machine.cuda(**keywords).device(answers)
    [device] = machine.devices()
    return device


@pytest.mark.parametrize("drivers, fewest", [(["pocl", "rusticl", "mesa"], 200),
                                             (["oclgrind"], 70)])
def test_real_drivers_equal_clinfo(machine, drivers, fewest):
    if "oclgrind" in drivers and not find_oclgrind():
        pytest.skip("Oclgrind is not installed, and Debian 13 has no package of it")
    machine.real_icd(*drivers)
    count, wrong = clinfo.compare(machine.run("clinfo", "--raw").stdout, machine.json())
    assert wrong == [] and count > fewest


def test_the_recorded_h100_equals_its_clinfo(machine):
    machine.icd()
    assert clinfo.compare((DATA / "h100-clinfo.txt").read_text(), machine.json()) == (135, [])


def test_every_recorded_cuda_attribute(machine):
    recorded = machine.cuda().groups["device 0"]
    [device] = machine.devices()
    ours = {str(row.number): str(to_number(row, device[row.name]))
            for row in TABLES["GpuCudaDevice"].rows if row.number and row.name in device}
    assert ours == {key: value for key, value in recorded.items() if key.isdigit()}
    assert len(ours) == 147 and "atomic-reduction-supported" not in device


def test_derived_values_of_an_h100(machine):
    machine.cuda()
    assert machine.gpudev("get", "cuda:0", "cuda-cores", "architecture", "compute-capability",
                          "visible-id", "driver-version", "api-version").stdout.split() == [
        "16896", "Hopper", "9.0", f"GPU-{UUID}", "580.178.04", "13.0"]
    shown = machine.gpudev("show").stdout
    assert "66.9 TFLOP/s" in shown and "3.35 TB/s" in shown


def test_common_attributes_agree_between_the_apis(machine):
    machine.h100()
    first, second = machine.devices()
    assert {row.name for row in TABLES["GpuDevice"].rows
            if first[row.name] != second.get(row.name)} == {
        "id", "api", "api-version", "supports-fp16", "matrix-types", "max-allocation-size",
        "max-work-group-counts", "max-local-mem-size"}


@pytest.mark.parametrize("answer, reason", [
    ("error:-6", "error -6"), ("size:", "malformed"), ("size:0xffffffffff", "malformed"),
    ("hex:010203", "malformed")])
def test_a_bad_size_makes_that_attribute_missing(machine, answer, reason):
    names = ["address-bits", "global-mem-size", "single-fp-config", "max-work-item-sizes",
             "opencl-c-features", "uuid-khr", "pci-bus-info-khr", "endian-little"]
    device = opencl(machine, dict.fromkeys(names, answer))
    assert not set(names + ["total-memory", "uuid"]) & set(device) and device["max-samplers"] == 32
    assert reason in machine.gpudev("get", "cl:0", "address-bits", status=1).stderr


def test_no_query_is_trusted(machine):
    spared = ("name", "extensions", "version", "reference-count", "platform")
    device = opencl(machine, {name: "size:" for name in CL if name not in spared})
    assert set(device) == {*spared, "id", "api", "api-version", "supports-fp64", "supports-fp16"}


def test_an_eight_byte_answer_does_not_fit_a_uint(machine):
    assert "max-samplers" not in opencl(machine, {"max-samplers": "u64:1"})


@pytest.mark.parametrize("answer, text", [
    ("text:" + "x" * 20000, "x" * 20000), ("text:   padded   ", "padded"),
    ("hex:" + b"nul\0\0junk\0".hex(), "nul"), ("hex:" + b"unterminated".hex(), "unterminated"),
    (b"text:caf\xe9", "caf\ufffd"), ("hex:", "")], ids=lambda value: str(value)[:12])
def test_opencl_strings(machine, answer, text):
    assert opencl(machine, {"name": answer})["name"] == text


@pytest.mark.parametrize("answer, text", [("x" * 5000, "x" * 5000), (b"caf\xe9  ", "caf\ufffd")],
                         ids=["long", "latin-1"])
def test_cuda_strings(machine, answer, text):
    assert cuda(machine, {"name": answer})["name"] == text


@pytest.mark.parametrize("version", ["", "OpenCL", "OpenCL x.y", "3.0", "OpenCL 99999999999.0"])
def test_an_odd_version_keeps_its_text(machine, version):
    device = opencl(machine, {"version": f"text:{version}"})
    assert device["version"] == version and "api-version" not in device
    assert device["printf-buffer-size"] == 1048576


def test_an_old_device_is_not_asked_newer_queries(machine):
    device = opencl(machine, {"version": "text:OpenCL 1.1 x"})
    assert "printf-buffer-size" not in device and device["host-unified-memory"] is False


def test_vendor_queries_need_their_extension(machine):
    device = opencl(machine, {"extensions": "text:cl_nv_device_attribute_query_not cl_khr_icd",
                              "wavefront-width-amd": "u32:64"})
    assert not {"warp-size-nv", "wavefront-width-amd", "simd-width"} & set(device)


def test_nvidias_pci_queries(machine):
    device = opencl(machine, {"pci-bus-info-khr": None, "pci-bus-id-nv": "u32:0xc1",
                              "pci-domain-id-nv": "u32:0x10000"})
    assert device["pci-address"] == "10000:c1:06.0" and "luid-khr" not in device


def test_cudas_signed_and_unsigned_numbers(machine):
    device = cuda(machine, {139: -2, 38: -1})
    assert (device["numa-id"], device["pci-device-id"]) == (-1, 6)
    assert device["gpu-pci-device-id"] == 2**32 - 2 and "l2-cache-size" not in device


def test_more_than_three_dimensions(machine):
    device = opencl(machine, {"max-work-item-sizes": "u64:8 4 2 1 18446744073709551615"})
    assert device["max-work-item-sizes"] == [8, 4, 2, 1, 2**64 - 1]
    assert device["max-work-group-size"] == 1024


def test_the_rarer_types(machine):
    needs = " ".join(need for row in TABLES["GpuClDevice"].rows for need in row.needs.split()
                     if need.startswith("cl_"))
    device = opencl(machine, {
        "extensions": f"text:{needs}",
        "core-temperature-altera": "u32:-5", "luid-valid-khr": "u32:1",
        "built-in-kernels": "text:a b; c;", "global-free-memory-amd": "u64:9 8",
        "queue-family-properties-intel": "hex:" + struct.pack("QQI64s4x", 2, 5, 4, b"ccs").hex(),
        "integer-dot-product-acceleration-properties8bit-khr": "u32:1 0 1 0 0 0",
        "spirv-extensions-khr": "strings:SPV_A SPV_B", "p2p-devices-amd": "devices:0",
        "command-buffer-sync-devices-khr": "devices:9", "partition-type": "u64:0x1087 2 3 0 0",
        "semaphore-types-khr": "u32:1 77", "local-mem-type": "u32:9",
        "queue-on-host-properties": "u64:0x180000002"})
    assert {name: device.get(name) for name in EXPECTED} == EXPECTED
    assert device["p2p-devices-amd"] == [device["id"]]
    assert machine.gpudev("get", "cl:0", "queue-family-properties-intel", "local-mem-type",
                          "built-in-kernels").stdout == "ccs:0x2:0x5:4\n9\na b;c\n"
    text = machine.gpudev("--json").stdout
    assert machine.gpudev("--json", "--from", "-", input=text).stdout == text


EXPECTED = {
    "core-temperature-altera": -5, "luid-khr": "6d69637300000000",
    "built-in-kernels": ["a b", "c"], "global-free-memory-amd": [9, 8],
    "queue-family-properties-intel": [["ccs", 2, 5, 4]],
    "integer-dot-product-acceleration-properties8bit-khr": ["signed-inputs", "mixed-inputs"],
    "spirv-extensions-khr": ["SPV_A", "SPV_B"], "command-buffer-sync-devices-khr": None,
    "partition-type": ["by-counts", "2", "3"], "semaphore-types-khr": ["binary", "77"],
    "local-mem-type": 9,
    "queue-on-host-properties": ["profiling-enable", "thread-local-exec-enable-intel",
                                 "0x100000000"],
}


def test_a_custom_device_is_listed(machine):
    assert opencl(machine, {"device-type": "u64:16"})["device-type"] == ["custom"]


def test_the_v2_symbols(machine):
    device = cuda(machine, {"mig-uuid": "ab" * 16})
    assert device["total-memory"] == 85017493504
    assert device["visible-id"] == "MIG-abababab-abab-abab-abab-abababababab"


def test_an_old_driver_lacks_the_second(machine):
    assert cuda(machine, {}, fake="cuda-old")["uuid"] == UUID


def test_a_minor_version_of_two_digits(machine):
    machine.cuda().set("driver", {"version": 12100})
    [device] = machine.devices()
    assert (device["api-version"], device["api-version-number"]) == ("12.10", 12100)


def test_per_block_is_not_per_multiprocessor(machine):
    device = cuda(machine, {12: 1, 82: 2})
    assert (device["max-registers-per-block"], device["max-registers-per-multiprocessor"]) == (1, 2)
    assert (device["local-mem-size"], device["max-shared-memory-per-multiprocessor"]) == (
        49152, 233472)


def test_an_unknown_capability_leaves_the_cores_missing(machine):
    device = cuda(machine, {75: 31})
    assert device["compute-capability"] == "31.0" and "memory-bandwidth" in device
    assert not {"cuda-cores", "peak-fp32-flops", "architecture"} & set(device)


def test_missing_inputs_leave_derived_values_missing(machine):
    device = cuda(machine, {13: None, 36: 0, "fault.cuDeviceTotalMem_v2": 999})
    assert not {"max-clock-hz", "peak-fp32-flops", "memory-bandwidth", "total-memory"} & set(device)
    assert "error 999" in machine.gpudev("get", "cuda:0", "total-memory", status=1).stderr


def test_peers(machine):
    driver = machine.cuda().device({"uuid": "1" * 32}, 1).device({"peers": "1"})
    first, second = machine.devices()
    assert (first["peers"], second["peers"], first["device-count"]) == ([second["id"]], [], 2)
    driver.fault("cuDeviceCanAccessPeer", 999)
    assert "peers" not in machine.devices()[0]


def test_the_runtime_is_the_callers_or_else_the_loaders(machine, ask):
    machine.cuda()
    assert "runtime-version" not in ask("scan")[0]
    Driver("cudart", machine.lib / "libcudart.so.12").set("driver", {"version": 12040})
    assert ask("scan")[0]["runtime-version"] == "12.4"
    own = Driver("cudart", machine.folder / "libcudart-1a2b.so").set("driver", {"version": 11080})
    assert ask("dlopen", own.library)
    assert ask("refresh", "cuda:0")["runtime-version-number"] == 11080
