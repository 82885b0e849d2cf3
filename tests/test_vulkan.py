"""Vulkan's devices: lavapipe through the real loader, and a fake driver for the rest."""

import json
import shutil
import struct
import uuid

import pytest

import vulkaninfo
from fakes.vulkan_driver import VulkanDriver, version, write_manifest
from machine import ADDRESS, AMD, UUID, Driver, write
from tables import TABLES

OTHER = uuid.UUID(int=7)
STRUCTURES = TABLES["GpuVkDevice"].structures
EXTENSIONS = {need for row in TABLES["GpuVkDevice"].rows for need in row.needs.split()
              if need.startswith("VK_")}


def scan(machine, **env):
    """Returns the names of the Vulkan devices, and Vulkan's problems."""
    snapshot = machine.json(env=env)
    return ([device["name"] for device in snapshot["devices"] if device["api"] == "vulkan"],
            [problem for problem in snapshot["problems"] if problem["api"] == "vulkan"])


def read(machine, **values):
    VulkanDriver(machine, **values)
    [device] = machine.devices()
    return device


def named(machine, *names):
    return [VulkanDriver(machine, name, deviceName=name, deviceUUID=uuid.UUID(int=i + 1))
            for i, name in enumerate(names)]


def test_lavapipe_is_what_vulkaninfo_says(machine):
    machine.real_vulkan("lvp")
    theirs = machine.run("vulkaninfo", env={"DISPLAY": "", "NODEVICE_SELECT": "1"}).stdout
    count, wrong = vulkaninfo.compare(theirs, machine.json())
    assert wrong == [] and count > 350

    changed = theirs.replace("= true", "= false").replace("SAMPLE_COUNT_4", "SAMPLE_COUNT_2")
    assert len(vulkaninfo.compare(changed, machine.json())[1]) > 100


def test_mesas_drivers_for_absent_hardware_are_silent(machine):
    machine.real_vulkan("lvp", "radeon")
    names, problems = scan(machine)
    assert names[-1].startswith("llvmpipe") and problems == []


def test_snapshots_replay(machine):
    VulkanDriver(machine.real_vulkan("lvp"), extensions=" ".join(EXTENSIONS), timestampPeriod=52.08,
                 matrices=[(0, 0, 16, 8, 16, 0, 0, 1, 1, 1, 3)], driverID=999, supportedStages=-1)
    text = machine.gpudev("--json").stdout
    assert machine.gpudev("--from", "-", "--json", input=text).stdout == text
    # The fake is the first device. Lavapipe's memory in use differs from run to run.
    assert (machine.gpudev("--from", "-", "show", "vk:0", input=text).stdout
            == machine.gpudev("show", "vk:0").stdout)
    for old, bad in (("-65536", "1e999"), ("-65536", '"a"')):
        result = machine.gpudev("--from", "-", input=text.replace(old, bad), status=1)
        assert "devices[0].viewport-bounds-range" in result.stderr


def test_the_common_properties(machine):
    device = read(machine, extensions="VK_NV_shader_sm_builtins VK_EXT_pci_bus_info",
                  shaderSMCount=132, maxComputeWorkGroupInvocations=1024, shaderFloat64=1,
                  maxComputeSharedMemorySize=49152, maxUniformBufferRange=65536,
                  shaderFloat16=1, maxComputeWorkGroupCount=[9, 8, 7],
                  maxMemoryAllocationSize=1 << 30, maxBufferSize=1 << 40,
                  heaps=[(80 << 30, 1), (64 << 30, 0), (246 << 20, 1)])
    assert {row.name: device.get(row.name) for row in TABLES["GpuDevice"].rows} == {
        "id": f"vk:nvidia-proprietary:{UUID}", "api": "vulkan", "name": "NVIDIA H100 80GB HBM3",
        "vendor": "NVIDIA Corporation", "vendor-id": 0x10DE, "device-type": ["gpu"], "uuid": UUID,
        "pci-address": ADDRESS, "driver-version": "580.178.04", "api-version": "1.3.280",
        "compute-units": 132, "max-clock-hz": None, "max-work-group-size": 1024,
        "max-work-item-sizes": [1024, 1024, 64], "simd-width": 32, "supports-fp64": True,
        "total-memory": 80 << 30, "local-mem-size": 49152, "constant-mem-size": 65536,
        "integrated": False, "ecc-enabled": None, "supports-fp16": True, "matrix-types": None,
        "max-work-group-counts": [9, 8, 7], "max-allocation-size": 1 << 30,
        "max-local-mem-size": 49152}


@pytest.mark.parametrize("values, name, expected", [
    ({"driverVersion": 470 << 22, "driverInfo": "470.256.02"}, "driver-version", "470.256.02"),
    ({"driverVersion": 550 << 22 | 120 << 14}, "driver-version", "550.120"),
    ({"apiVersion": version(1, 0)}, "driver-version", "580.178.04"),
    ({"driverID": 24, "driverVersion": version(24, 1, 3)}, "driver-version", "24.1.3"),
    ({"driverID": 5, "driverVersion": 101 << 14 | 4502}, "driver-version", "101.4502"),
    ({"vendorID": AMD, "heaps": [(700, 1), (50, 0), (256, 1)]}, "total-memory", 956),
    ({"vendorID": AMD, "heaps": [(1 << 63, 1)] * 3}, "total-memory", None),
    ({"extensions": "VK_AMD_shader_core_properties2", "activeComputeUnitCount": 60},
     "compute-units", 60),
    ({"extensions": "VK_ARM_shader_core_builtins", "shaderCoreCount": 10}, "compute-units", 10),
    ({"deviceType": 1}, "integrated", True), ({"deviceType": 3}, "integrated", None),
    ({"deviceType": 0}, "device-type", None), ({"vendorID": 0x1234}, "vendor", None),
    ({"pciDevice": 0}, "pci-address", None), ({"pciBus": 256}, "pci-address", None),
    ({"deviceLUID": 5}, "device-luid", None),
    ({"deviceLUID": 5, "deviceLUIDValid": 1}, "device-luid", "0500000000000000"),
    ({"extensions": "VK_KHR_video_queue", "families": [(32, 1, 0, 1, 1, 1)] * 2, "codecs": [1, 4]},
     "video-codec-operations", ["decode-h264", "decode-av1"]),
    ({"extensions": "VK_KHR_cooperative_matrix",
      "matrices": [(0, 0, 16, 8, 32, 3, 7, 5, 99, 2, 3)]},
     "cooperative-matrices", [[16, 8, 32, "sint8", "uint8", "sint32", "99", True, "subgroup"]]),
    ({"extensions": "VK_NV_cooperative_matrix2",
      "flexibles": [(0, 0, 32, 16, 8, 0, 0, 1, 2, 0, 2, 128)] * 2}, "flexible-cooperative-matrices",
     [[32, 16, 8, "float16", "float16", "float32", "float64", False, "workgroup", 128]] * 2),
    ({"extensions": "VK_NV_cooperative_vector", "vectors": [(0, 0, 0, 1000491002, 3, 5, 1, 1)]},
     "cooperative-vectors", [["float16", "float8-e4m3", "sint8", "sint32", "float32", True]]),
    ({"apiVersion": version(1, 4), "pushDescriptor": 1}, "push-descriptor", True),
    ({"apiVersion": version(1, 4), "sources": [1], "destinations": [7, 1000001002]},
     "copy-dst-layouts", [7, 1000001002]),
    ({"extensions": "VK_EXT_host_image_copy", "sources": [1, 6]}, "copy-src-layouts", [1, 6]),
    ({"apiVersion": version(1, 4), "defaultRobustnessImages": 3}, "default-robustness-images",
     "robust-image-access2"),
    ({"extensions": "VK_EXT_mesh_shader", "maxMeshWorkGroupSize": [128, 64, 2]},
     "max-mesh-work-group-size", [128, 64, 2]),
    ({"meshShader": 1}, "mesh-shader", None),
])
def test_a_value(machine, values, name, expected):
    assert read(machine, **values).get(name) == expected


def test_queries_take_the_members_name(machine):
    VulkanDriver(machine, maxImageDimension2D=32768, supportedStages=0x20)
    expected = {"maxImageDimension2D": "32768", "max-image-dimension2d": "32768",
                "subgroupSupportedStages": "compute", "apiVersion": "1.3.280",
                "minTexelOffset": "-8", "viewportBoundsRange": "-65536 0.5",
                "memoryHeaps": f"{80 << 30}:1 {64 << 30}:0"}
    assert machine.gpudev("get", "vk:0", *expected).stdout.splitlines() == [*expected.values()]
    assert "VK_KHR_ray_query" in machine.gpudev("get", "vk:0", "rayQuery", status=1).stderr
    shown = machine.gpudev("show", "vk:0").stdout
    assert "0.0625\n" in shown and "79.0 GiB, 64.0 GiB\n" in shown


@pytest.mark.parametrize("minor", range(5))
@pytest.mark.parametrize("extensions", ["", "VK_KHR_shader_float16_int8"])
def test_a_driver_gets_only_the_structures_that_it_knows(machine, minor, extensions):
    calls = VulkanDriver(machine, apiVersion=version(1, minor), extensions=extensions).log()
    [device] = machine.devices()
    known = {f"1.{older}" for older in range(minor + 1)} | {extensions}
    assert {int(call.split("-")[1]) for call in calls() if call.startswith("structure-")} == {
        s.number for s in STRUCTURES if minor > 0 and known & set(s.needs.split())}
    assert ("shader-int8" in device) == (minor >= 2 or minor == 1 and extensions != "")
    assert ("uuid" in device, "max-buffer-size" in device) == (minor >= 1, minor >= 3)


@pytest.mark.parametrize("values, name", [
    ({"deviceName": "x" * 256}, "name"), ({"driverInfo": b"caf\xe9"}, "driver-info"),
    ({"timestampPeriod": float("nan")}, "timestamp-period"),
    ({"pointSizeRange": [1.0, float("inf")]}, "point-size-range"),
    ({"count.heaps": 17}, "memory-heaps"), ({"count.types": 1 << 31}, "memory-types"),
    ({"count.families": 1 << 31}, "queue-families"),
    ({"count.matrices": 1 << 31}, "cooperative-matrices"),
    ({"count.flexibles": 1 << 31}, "flexible-cooperative-matrices"),
    ({"sources": [1] * 300}, "copy-src-layouts"), ({"sources": [1] * 300}, "copy-src-layout-count"),
    ({"copyDstLayoutCount": 1 << 31}, "copy-dst-layouts"),
    ({"hasRender": 1, "renderMinor": 1 << 40}, "render-minor"),
])
def test_a_bad_answer_is_missing(machine, values, name):
    device = read(machine, extensions=" ".join(EXTENSIONS), **values)
    assert name not in device and device["simd-width"] == 32
    assert "malformed" in machine.gpudev("get", "vk:0", name, status=1).stderr


def test_a_list_that_is_refused_is_missing(machine):
    VulkanDriver(machine, extensions="VK_KHR_cooperative_matrix").fault(
        "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR", -1, "device 0")
    assert "error -1" in machine.gpudev("get", "vk:0", "cooperative-matrices", status=1).stderr


def test_three_apis_have_one_card_and_their_order(machine, ask):
    machine.h100()
    VulkanDriver(machine, "a", deviceType=4, deviceUUID=OTHER, extensions="")
    VulkanDriver(machine, "b")
    assert [(device["api"], *device["device-type"]) for device in ask("scan")] == [
        ("cuda", "gpu"), ("opencl", "gpu"), ("vulkan", "gpu"), ("vulkan", "cpu")]
    assert ask("card", "vk:0") == ask("card", "cuda:0") == ask("card", "cl:0") is not None
    assert ask("card", "vk:1") is None


@pytest.mark.parametrize("has_render", [True, False])
def test_a_card_is_found_by_its_render_node(machine, ask, has_render):
    machine.amd_card(node=1)
    VulkanDriver(machine, vendorID=AMD, extensions="VK_EXT_physical_device_drm",
                 hasRender=has_render, renderMinor=129)
    ask("scan")
    assert (ask("card", "vk:0") or {}).get("id") == ("pci:0000:03:00.0" if has_render else None)


def test_twins_and_two_drivers_of_one_gpu_have_their_own_ids(machine):
    VulkanDriver(machine, "a", driverID=2)
    VulkanDriver(machine, "b", driverID=3)
    VulkanDriver(machine, "c", apiVersion=version(1, 0)).device({}, 1)
    assert len({device["id"] for device in machine.devices()}) == 4


def test_a_refresh_brings_the_budget(machine, ask):
    driver = VulkanDriver(machine)
    [before] = ask("scan")
    ask("events")
    driver.device({"heapBudget": [5, 6]})
    assert ask("refresh", "vk:0") == {**before, "heap-budget": [5, 6]}
    assert ask("events") == ["heap-budget"]


@pytest.mark.parametrize("call, group, fault, code", [
    ("load", "driver", "abort", "crashed"), ("vkCreateInstance", "driver", "exit", "crashed"),
    ("vkEnumeratePhysicalDevices", "driver", "hang", "timed-out"),
    ("vkGetPhysicalDeviceFeatures", "device 0", "segv", "crashed"),
    ("vkCreateInstance", "driver", -1, "failed"),
    ("vkEnumeratePhysicalDevices", "driver", -1, "failed"),
])
def test_a_fault_costs_that_drivers_devices_alone(machine, call, group, fault, code):
    _, broken, _ = named(machine, "a", "b", "c")
    broken.fault(call, fault, group)
    names, [problem] = scan(machine, GPUDEV_TIMEOUT="4" if fault == "hang" else "60")
    assert names == ["a", "c"] and problem["hides-hardware"]
    assert (problem["source"], problem["code"]) == (str(broken.manifest), code)


def test_drivers_with_no_hardware_or_of_other_architectures_leave_no_problem(machine):
    _, refusing, failing, empty, narrow, foreign, bare = named(machine, *"abcdefg")
    refusing.fault("vkCreateInstance", -9)
    write(refusing.manifest, refusing.manifest.read_bytes().replace(b"{", '{"é": "ü", '.encode()))
    failing.fault("vkEnumeratePhysicalDevices", -3)
    del empty.groups["device 0"]
    empty.save()
    write_manifest(narrow.manifest, "libgone.so", library_arch=str(96 - 8 * struct.calcsize("P")))
    write_manifest(bare.manifest, bare.library.name)

    # These bytes of an ELF file tell its machine and its width.
    for driver, offset in ((foreign, 18), (bare, 4)):
        content = bytearray(driver.library.read_bytes())
        content[offset] ^= 3
        driver.library.write_bytes(content)
    assert scan(machine) == (["a"], [])


def test_no_driver_or_no_loader_hides_nothing(machine):
    def only_problem():
        names, [problem] = scan(machine)
        assert (names, problem["code"], problem["hides-hardware"]) == ([], "not-installed", False)
        return problem["message"]

    assert "no Vulkan driver" in only_problem()
    named(machine, "a", "b")
    write(machine.lib / "libvulkan.so.1", b"")
    assert "Install the Vulkan loader" in only_problem()


@pytest.mark.parametrize("edit, cause", [
    (lambda text: b"", "empty"), (lambda text: text[:40], "not JSON"),
    (lambda text: text.decode().encode("utf-16"), "not JSON"),
    (lambda text: b"[" * 50000, "not JSON"), (lambda text: text + b" " * 70000, "too large"),
    (lambda text: b'{"ICD": 3}', "names no library"),
    (lambda text: text.replace(b"api_", b""), "api_version"),
    (lambda text: text.replace(b"}", b",\n}", 1), "a comma comes before the closing bracket"),
    (lambda text: b"\n// mine\n" + text, "not JSON at line 2"),
    (lambda text: text.replace(b'"', b"'"), "not JSON at line"),
    (lambda text: b"null", "is no object"),
    (lambda text: text.replace(b"liba-", b"libgone-"), "libgone-vulkan.so"),
    (lambda text: text.replace(b'path": ', b'path": "libm.so.6", "was": '), "not a Vulkan driver"),
])
def test_a_bad_manifest_is_a_clear_problem(machine, edit, cause):
    bad, _ = named(machine, "a", "b")
    write(bad.manifest, edit(bad.manifest.read_bytes()))
    names, [problem] = scan(machine)
    assert names == ["b"] and cause in problem["message"]
    assert str(bad.manifest) in problem["message"]


def test_manifests_that_were_saved_on_windows(machine):
    crlf, marked = named(machine, "a", "b")
    write(crlf.manifest, crlf.manifest.read_bytes().replace(b"\n", b"\r\n"))
    write(marked.manifest, b"\xef\xbb\xbf" + marked.manifest.read_bytes())
    names, problems = scan(machine)

    # Whether the mark is allowed depends on the loader's version.
    assert names == ["a"] + ["b"] * (problems == [])
    assert all("byte order mark" in problem["message"] for problem in problems)


def test_the_loaders_settings_are_obeyed(machine):
    first, second = named(machine, "a", "b")
    relative = write_manifest(machine.folder / "other.json", f"lib/{second.library.name}")

    def names(**env):
        # The machine's own drivers are in the usual places too.
        return [name for name in scan(machine, **{k: str(v) for k, v in env.items()})[0]
                if name in ("a", "b")]

    assert names(VK_DRIVER_FILES=f"{second.manifest}::{machine.manifests}") == ["b", "a"]
    assert names(VK_DRIVER_FILES=relative, VK_ICD_FILENAMES=first.manifest) == ["b"]
    assert names(VK_DRIVER_FILES=first.manifest, VK_ADD_DRIVER_FILES=relative) == ["a"]
    assert names(VK_LOADER_DRIVERS_SELECT="x,B.*") == ["b"]
    assert names(VK_LOADER_DRIVERS_DISABLE="a.*") == ["b"]
    assert names(VK_LOADER_DRIVERS_SELECT="a.json", VK_LOADER_DRIVERS_DISABLE="*") == ["a"]

    del machine.env["VK_DRIVER_FILES"]
    machine.env.update(XDG_DATA_DIRS="/nowhere", HOME=str(machine.folder / "home"))
    assert names() == [] and names(VK_ICD_FILENAMES=first.manifest) == ["a"]
    assert names(VK_ADD_DRIVER_FILES=relative, XDG_DATA_DIRS=machine.folder) == ["b", "a"]
    for variable in ("XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_DATA_HOME"):
        assert names(**{variable: machine.folder}) == ["a", "b"]
    shutil.copytree(machine.manifests, machine.folder / "home/.local/share/vulkan/icd.d")
    assert names(XDG_DATA_HOME="") == ["a", "b"]


def test_no_layer_and_no_window_system(machine):
    calls = VulkanDriver(machine).log()
    layer = Driver("vulkan", machine.lib / "liblayer.so")
    layer_calls = layer.log()
    write(machine.folder / "vulkan/implicit_layer.d/layer.json", json.dumps({
        "file_format_version": "1.0.0", "layer": {
            "name": "VK_LAYER_TEST_x", "type": "GLOBAL", "library_path": str(layer.library),
            "api_version": "1.3.0", "implementation_version": "1", "description": "",
            "disable_environment": {"NO_TEST_LAYER": "1"}}}))
    names, problems = scan(machine, XDG_DATA_HOME=str(machine.folder), DISPLAY="",
                           WAYLAND_DISPLAY="", VK_INSTANCE_LAYERS="VK_LAYER_TEST_x",
                           VK_LOADER_LAYERS_ENABLE="*")
    assert len(names) == 1 and problems == [] and layer_calls() == []
    assert not any(call.startswith("sees-") for call in calls())


def test_a_key_starts_its_own_api_alone(machine):
    cuda_calls, vulkan_calls = machine.cuda().log(), VulkanDriver(machine).log()
    machine.gpudev("get", "cuda:0", "name")
    before = cuda_calls()
    assert vulkan_calls() == [] and "load" in before
    machine.gpudev("get", "vk:0", "name")
    assert "load" in vulkan_calls() and cuda_calls() == before
