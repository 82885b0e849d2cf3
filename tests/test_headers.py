"""Our numbers, names and prototypes, against the vendors' own headers."""

import re
import subprocess
from xml.etree.ElementTree import parse

import pytest

from headers import find
from machine import BUILD, ROOT
from tables import ENUMS, ROWS, TABLES, model

MEMBERS = {member.constant: member.value for enum in ENUMS.values() for member in enum.members}


def compile_checks(header, private, checks):
    source = "\n".join([f'#include "{header}"', f'#include "{private}"',
                        *(f'_Static_assert ({check}, "");' for check in checks)])
    flags = subprocess.check_output(["pkg-config", "--cflags", "gio-2.0"], text=True).split()
    result = subprocess.run(
        ["cc", "-fsyntax-only", "-w", "-xc", "-", "-DGPUDEV_COMPILATION", *flags,
         "-DCL_TARGET_OPENCL_VERSION=300", "-DVK_ENABLE_BETA_EXTENSIONS", f"-I{header.parents[1]}",
         *(f"-I{top}{sub}" for top in (ROOT, BUILD) for sub in ("", "/gpudev"))],
        input=source, text=True, capture_output=True)
    assert result.stderr == ""


def constants_of(header, prefix):
    known = set(re.findall(r"\w+", header.read_text()))
    numbers = {**MEMBERS, **{constant: row.number for constant, row in ROWS.items()}}
    return [f"(unsigned) {name} == {value}u" for name, value in numbers.items()
            if name.startswith(prefix) and name in known]


def shape(parameters):
    """Each parameter as the ABI has it: a pointer, a 64-bit integer or an int."""
    return ["*" if re.search(r"\*|gpointer|nvml(Device|EventSet|GpmSample)_t", p)
            else "8" if "long long" in p else "4"
            for p in parameters.split(",") if p.strip() != "void"]


def check_prototypes(header, source, private):
    theirs = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S)
    ours = (ROOT / "gpudev" / private).read_text()
    symbols = re.findall(r'SYMBOL \("(\w+)", (\w+)', (ROOT / "gpudev" / source).read_text())
    listed = re.findall(r'F \((\w+), "(\w+)",[\s\\]*(\([^)]*\))', ours)
    symbols += [(symbol, slot) for slot, symbol, _ in listed]
    ours += "".join(f"(*{slot}) {arguments}" for slot, _, arguments in listed)
    assert len(symbols) > 10
    for symbol, slot in symbols:
        # cuda.h declares some under the unsuffixed name, and maps that with a macro.
        declared = (re.search(rf"\b{symbol}\(([^)]*)\);", theirs)
                    or re.search(rf"\b{symbol.removesuffix('_v2')}\(([^)]*)\);", theirs))
        slot = "GpuNvmlListProcesses" if slot.startswith("GetProcesses") else slot
        assert symbol in theirs
        assert shape(re.search(rf"\(\*{slot}\) \(([^)]*)\)", ours)[1]) == shape(declared[1]), symbol


def test_names_follow_the_rule():
    assert [row.name for table in TABLES.values() for row in table.rows if row.constants
            and not table.structures
            and row.name != model.property_name(row.constants[0], table.prefixes)] == [
        "device-type"]
    assert [model.property_name_of_member(member) for member in (
        "maxSize2D", "has2DBlocks", "int16BitAccess", "ownUUIDValid", "formatASTC_LDR")] == [
        "max-size2d", "has2d-blocks", "int16-bit-access", "own-uuid-valid", "format-astc-ldr"]
    assert ROWS["CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS"].name == (
        "can-use64-bit-stream-mem-ops")
    for table in TABLES.values():
        numbers = [row.number for row in table.rows if row.number]
        assert len(numbers) == len(set(numbers))
    assert sorted(row.number for row in TABLES["GpuCudaDevice"].rows if row.number) == [
        *range(1, 149), *range(151, 157)]


def test_cuda_h():
    header = find("cuda.h")
    named = re.findall(r"^\s+(CU_DEVICE_ATTRIBUTE_\w+) += (\d+)", header.read_text(), re.M)
    assert [name for name, number in named if name not in ROWS and int(number) <= 148] == []
    compile_checks(header, "backends/cuda/gpu-cuda-api-private.h", constants_of(header, "CU_") + [
        "sizeof (CUuuid) == 16 && sizeof (CUdevice) == sizeof (int)",
        "CUDA_ERROR_STUB_LIBRARY == 34 && CUDA_ERROR_NO_DEVICE == 100",
        "CUDA_ERROR_SYSTEM_NOT_READY == 802 && CUDA_ERROR_SYSTEM_DRIVER_MISMATCH == 803",
        "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE == 804"])
    check_prototypes(header, "backends/cuda/gpu-cuda-api.c", "backends/cuda/gpu-cuda-api-private.h")


def test_opencl_headers():
    core, extensions = find("CL/cl.h"), find("CL/cl_ext.h")
    queries = re.findall(r"#define (CL_(?:DEVICE|PLATFORM|DRIVER)_\w+) +0x[0-9A-F]{4}\b",
                         core.read_text() + extensions.read_text())
    assert [name for name in queries if name not in ROWS and name not in MEMBERS
            and not re.search("HANDLE_LIST|BY_NAMES", name)] == []
    checks = constants_of(core, "CL_") + constants_of(extensions, "CL_")
    assert len(checks) > 300
    compile_checks(extensions, "util/gpu-text-private.h", checks + [
        "sizeof (cl_queue_family_properties_intel) == 88",
        "sizeof (cl_device_pci_bus_info_khr) == 16 && CL_LUID_SIZE_KHR == 8"])


def test_nvml_h():
    header, private = find("nvml.h"), "sources/nvml/gpu-nvml-private.h"
    checks = constants_of(header, "nvml") + constants_of(header, "NVML_")
    for name in re.findall(r"GPU_NVML_(\w+) = ", (ROOT / "gpudev" / private).read_text()):
        error = f"NVML_ERROR_{name}"
        theirs = error if re.search(rf"\b{error}\b", header.read_text()) else f"NVML_{name}"
        checks.append(f"(int) GPU_NVML_{name} == {theirs}")
    for name in re.findall(r"GPU_NVML_EVENT_(\w+)", (ROOT / "gpudev" / private).read_text()):
        checks.append(f"GPU_NVML_EVENT_{name} == nvmlEventType{name}")
    for ours, theirs, fields in [
            ("Memory1", "Memory", "total free used"),
            ("Memory2", "Memory_v2", "version total reserved free used"),
            ("Utilization", "Utilization", "gpu memory"),
            ("Temperature", "Temperature", "sensor:sensorType temperature"),
            ("FanSpeed", "FanSpeedInfo", "fan speed"),
            ("FieldValue", "FieldValue", "field:fieldId type:valueType code:nvmlReturn value"),
            ("PciInfo", "PciInfo", "domain bus device"),
            ("Event", "EventData", "type:eventType data:eventData"),
            ("GpmSupport", "GpmSupport", "supported:isSupportedDevice"),
            ("GpmMetric", "GpmMetric", "id:metricId code:nvmlReturn value"),
            ("Fabric1", "GpuFabricInfo", "status state"),
            ("Fabric2", "GpuFabricInfo_v2", "base.status:status base.state:state"),
            ("SramStatus", "EccSramErrorStatus_v1", "exceeded:bThresholdExceeded"),
            ("RepairStatus", "RepairStatus_v1",
             "channel:bChannelRepairPending cores:bTpcRepairPending"),
            ("Process1", "ProcessInfo_v1", "pid memory:usedGpuMemory"),
            ("Process2", "ProcessInfo", "base.memory:usedGpuMemory"),
            ("ProcessSample", "ProcessUtilizationSample", "pid timestamp:timeStamp sm:smUtil")]:
        checks.append(f"sizeof (GpuNvml{ours}) == sizeof (nvml{theirs}_t)")
        checks += [f"offsetof (GpuNvml{ours}, {field.split(':')[0]}) == "
                   f"offsetof (nvml{theirs}_t, {field.split(':')[-1]})" for field in fields.split()]
    compile_checks(header, private, checks + [
        "sizeof (GpuNvmlGpmQuery) >= sizeof (nvmlGpmMetricsGet_t)",
        *(f"offsetof (GpuNvmlGpmQuery, {ours}) == offsetof (nvmlGpmMetricsGet_t, {theirs})"
          for ours, theirs in [("count", "numMetrics"), ("earlier", "sample1"),
                               ("later", "sample2"), ("metrics", "metrics")]),
        "GPU_NVML_VERSION (GpuNvmlMemory2, 2) == nvmlMemory_v2",
        "GPU_NVML_VERSION (GpuNvmlTemperature, 1) == nvmlTemperature_v1",
        "GPU_NVML_VERSION (GpuNvmlFanSpeed, 1) == nvmlFanSpeedInfo_v1"])
    check_prototypes(header, "sources/nvml/gpu-nvml.c", private)


VULKAN = TABLES["GpuVkDevice"]

# A member's type in vk.xml -> the answers that can hold it, alone and in an array.
VULKAN_TYPES = {
    "VkBool32": ["bool"], "uint32_t": ["uint", "hex"], "int32_t": ["int"], "float": ["float"],
    "uint64_t": ["uint64"], "VkDeviceSize": ["uint64"], "size_t": ["uint64"],
    "int64_t": ["node-number"], "VkConformanceVersion": ["four-parts"], "char[]": ["string"],
    "uint8_t[]": ["uuid", "luid"], "uint32_t[]": ["uints"], "float[]": ["floats"],
    "VkShaderCorePropertiesFlagsAMD": ["hex"], "VkImageLayout": ["layouts"],
}


@pytest.fixture(scope="module")
def vk_xml():
    """The registry that came with the headers, so that CPATH can name newer ones."""
    path = find("vulkan/vulkan_core.h").parents[2] / "share/vulkan/registry/vk.xml"
    return parse(path).getroot()


def members_of(vk_xml, structure):
    """Maps each member's name to its type."""
    def type_of(member):
        is_array = "[" in (member.find("name").tail or "")
        return member.findtext("type") + ("[]" if is_array else "")

    return {member.findtext("name"): type_of(member)
            for member in vk_xml.iterfind(f"types/type[@name='{structure}']/member")
            if member.findtext("name") not in ("sType", "pNext")}


def test_vk_xml_has_no_member_that_the_table_lacks(vk_xml):
    core = ["Properties", "Limits", "SparseProperties", "Features",
            *(f"Vulkan1{minor}{kind}" for minor in "1234" for kind in ("Properties", "Features"))]
    structures = [f"VkPhysicalDevice{name}" for name in core] + [s.name for s in VULKAN.structures]
    assert {member for structure in structures for member in members_of(vk_xml, structure)
            if member not in ROWS} == {"limits", "sparseProperties"}


def test_vk_xml_has_each_rows_name_and_type(vk_xml):
    checked = 0
    for row in (row for row in VULKAN.rows if row.structure):
        assert row.name == model.property_name_of_member(row.constants[-1])
        if members := members_of(vk_xml, row.structure.name):
            theirs = members[row.constants[0]]
            assert row.answer in VULKAN_TYPES.get(
                theirs, ["flags" if theirs.endswith("Flags") else "enum"]), row.name
            if row.target:
                first = ENUMS[row.target].members[0].constant
                family = theirs.replace("Flags", "FlagBits")
                assert first in {enum.get("name") for enum in [
                    *vk_xml.iterfind(f"enums[@name='{family}']/enum"),
                    *vk_xml.iterfind(f".//enum[@extends='{family}']")]}
            checked += 1
    assert checked > 400


def test_vk_xml_has_each_structures_number_and_needs(vk_xml):
    checks = []
    for structure in (structure for structure in VULKAN.structures if structure.number):
        s_type = vk_xml.find(f"types/type[@name='{structure.name}']/member[@values]")
        if s_type is None:
            continue
        checks.append(f"{s_type.get('values')} == {structure.number}")

        names = {structure.name, *(alias.get("name") for alias in vk_xml.iterfind(
            f"types/type[@alias='{structure.name}']"))}
        providers = {node.get("number" if node.tag == "feature" else "name")
                     for node in vk_xml.findall("feature") + vk_xml.findall("extensions/extension")
                     if any(used.get("name") in names for used in node.iter("type"))}
        assert structure.needs and set(structure.needs.split()) <= providers, structure.name

    header = find("vulkan/vulkan_core.h")
    known = set(re.findall(r"\w+", header.read_text()))
    checks += [f"{name} == {value}" for name, value in MEMBERS.items()
               if name.startswith("VK_") and name in known]
    assert len(checks) > 150
    compile_checks(header, "backends/vulkan/gpu-vk-api-private.h", checks)


def test_vulkans_headers_lay_our_structures_out_alike(vk_xml):
    if not members_of(vk_xml, "VkPhysicalDeviceRobustness2FeaturesKHR"):
        pytest.skip("Vulkan's headers are older than our structures; name newer ones in CPATH")

    items = {"VkCooperativeMatrixPropertiesKHR": "MATRIX",
             "VkCooperativeMatrixFlexibleDimensionsPropertiesNV": "FLEXIBLE_MATRIX",
             "VkCooperativeVectorPropertiesNV": "VECTOR",
             "VkQueueFamilyVideoPropertiesKHR": "VIDEO_QUEUE"}
    checks = [f"GPU_VK_TYPE_{ours} == "
              + vk_xml.find(f"types/type[@name='{name}']/member[@values]").get("values")
              for name, ours in items.items()]
    declared = [structure.name for structure in VULKAN.structures if structure.declared]
    layouts = {name: list(members_of(vk_xml, name)) for name in [*items, *declared]}
    for name in ("VkPhysicalDeviceVulkan14Features", "VkPhysicalDeviceVulkan14Properties"):
        layouts[name] = [row.constants[0] for row in VULKAN.rows
                         if row.structure and row.structure.name == name]
    for name, members in layouts.items():
        assert members, name
        checks.append(f"sizeof (Gpu{name}) == sizeof ({name})")
        for member in ["sType", "pNext", *members]:
            checks += [f"offsetof (Gpu{name}, {member}) == offsetof ({name}, {member})",
                       f"sizeof ((Gpu{name} *) 0)->{member} == sizeof (({name} *) 0)->{member}"]
    compile_checks(find("vulkan/vulkan_core.h"), "backends/vulkan/gpu-vk-structures-private.h",
                   checks)
