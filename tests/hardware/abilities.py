"""Holds what a device can do against the other APIs, and against NVIDIA's Vulkan driver itself.

check.py runs it, and it also runs alone. It only reads. It needs cc, and the headers of Vulkan 1.4,
either in CPATH or where `./dev check-gpu` puts them.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tables import ROOT, TABLES, to_number  # noqa: E402

HEADERS = ROOT / "_build-tools/vulkan-headers/include"
MEMBERS = [row for row in TABLES["GpuVkDevice"].rows if row.structure
           and (row.structure.declared or row.since == "0.3")]
DIFFERENT = {"id", "api", "api-version", "supports-fp16", "matrix-types", "total-memory",
             "max-allocation-size", "max-local-mem-size"}
PRODUCT = "AType BType CType ResultType saturatingAccumulation scope"
LISTS = {
    "cooperative-matrices": ("CooperativeMatrixPropertiesKHR", f"MSize NSize KSize {PRODUCT}"),
    "flexible-cooperative-matrices": (
        "CooperativeMatrixFlexibleDimensionsPropertiesNV",
        f"MGranularity NGranularity KGranularity {PRODUCT} workgroupInvocations"),
    "cooperative-vectors": (
        "CooperativeVectorPropertiesNV", "inputType inputInterpretation matrixInterpretation "
        "biasInterpretation resultType transpose"),
}

# The witness takes each layout and sType from Khronos's header, and asks for one structure a call.
WITNESS = r"""
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <vulkan/vulkan_core.h>
#define CALL(name) ((PFN_##name) find (instance, #name))
static void show (const char *name, const void *bytes, size_t size) {
  printf ("%s ", name);
  for (size_t i = 0; i < size; i++) printf ("%02x", ((const unsigned char *) bytes)[i]);
  puts ("");
}
int main (void) {
  PFN_vkGetInstanceProcAddr find =
    dlsym (dlopen ("libvulkan.so.1", RTLD_NOW), "vkGetInstanceProcAddr");
  VkApplicationInfo application = { .apiVersion = VK_API_VERSION_1_4 };
  VkInstanceCreateInfo info = { VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO };
  VkInstance instance = NULL;
  VkPhysicalDevice devices[64], device;
  VkImageLayout layouts[2][256];
  uint32_t count = 64;
  info.pApplicationInfo = &application;
  if (CALL (vkCreateInstance) (&info, NULL, &instance)) return 1;
  CALL (vkEnumeratePhysicalDevices) (instance, &count, devices);
  while (count-- > 0) {
    VkPhysicalDeviceIDProperties id = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES };
    VkPhysicalDeviceProperties2 Properties = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2 };
    VkPhysicalDeviceFeatures2 Features = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2 };
    Properties.pNext = &id;
    CALL (vkGetPhysicalDeviceProperties2) (device = devices[count], &Properties);
    if (memcmp (id.deviceUUID, "@UUID@", 16) == 0) { @QUESTIONS@ }
  }
}
"""


def run(*command, **keywords):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **keywords).stdout


def read_header():
    folders = [*filter(None, os.environ.get("CPATH", "").split(":")), HEADERS, "/usr/include"]
    return next(path.read_text() for path in (Path(f, "vulkan/vulkan_core.h") for f in folders)
                if path.exists())


def find_type(header, structure):
    """The constant that goes in a structure's sType."""
    return next(name for name in re.findall(r"(VK_STRUCTURE_TYPE_\w+) = \d", header)
                if name[18:].replace("_", "") == structure[2:].upper())


def is_offered(device, needs):
    version = device["api-version"].split(".")[:2]
    return any(need in device["extensions"] if need.startswith("VK_")
               else need.split(".") <= version for need in needs.split())


def ask_for_member(header, row):
    name, member = row.structure.name, row.constants[0]
    kind = "Features" if "Features" in name else "Properties"
    room = (", NULL, 256, layouts[0], 256, layouts[1]" if name.endswith("ImageCopyProperties")
            else "")
    value = (f"s.{member}, s.{row.constants[-1][:-1]}Count * 4" if row.answer == "layouts"
             else f"&s.{member}, sizeof s.{member}")
    return f"""{{ {name} s = {{ {find_type(header, name)}{room} }}; {kind}.pNext = &s;
        CALL (vkGetPhysicalDevice{kind}2) (device, &{kind}); show ("{row.name}", {value}); }}"""


def ask_for_list(header, name):
    item, members = LISTS[name]
    shown = "".join(f'show ("{name}", &s[i].{member}, 4);' for member in members.split())
    return f"""{{ static Vk{item} s[4096]; uint32_t n = 4096;
        for (uint32_t i = 0; i < n; i++) s[i].sType = {find_type(header, "Vk" + item)};
        CALL (vkGetPhysicalDevice{item}) (device, &n, s);
        for (uint32_t i = 0; i < n; i++) {{ {shown} }} }}"""


def ask_the_driver(header, device, questions):
    """Maps each name to the bytes of its answer."""
    source = WITNESS.replace("@QUESTIONS@", "\n".join(questions)).replace(
        "@UUID@", "".join(f"\\x{byte:02x}" for byte in uuid.UUID(device["uuid"]).bytes))
    with tempfile.TemporaryDirectory() as folder:
        run("cc", "-xc", "-", f"-I{HEADERS}", "-o", f"{folder}/witness", "-ldl", input=source)
        lines = run(f"{folder}/witness").splitlines()
    answers = {}
    for name, digits in (line.split(" ") for line in lines):
        answers[name] = answers.get(name, b"") + bytes.fromhex(digits)
    return answers


def to_bytes(header, row, value):
    """Our value, as the driver would give it."""
    if isinstance(value, list) and not row.target:
        return b"".join(to_bytes(header, row, item) for item in value)
    if row.answer == "uuid":
        return uuid.UUID(value).bytes if value else bytes(16)
    if isinstance(value, str) and not row.target:
        constant = value.upper().replace("-", "_")
        value = re.search(rf"VK_(?:COMPONENT_TYPE|SCOPE)_{constant}_[A-Z]+ = (\d+)", header)[1]
    return to_number(row, value).to_bytes(8 if row.answer == "uint64" else 4, sys.byteorder)


def compare_with_driver(device):
    header = read_header()
    lists = [row for row in TABLES["GpuVkDevice"].rows if row.name in LISTS]
    offered = [row for row in MEMBERS + lists if is_offered(device, row.needs)]
    theirs = ask_the_driver(header, device, [
        ask_for_member(header, row) if row.structure else ask_for_list(header, row.name)
        for row in offered])
    wrong = [row.name for row in offered if row.name not in device and row.answer != "uuid"
             or to_bytes(header, row, device.get(row.name)) != theirs.get(row.name, b"")]
    yield f"{len(offered)} newer Vulkan values equal the driver's", theirs and not wrong, wrong
    extra = [row.name for row in MEMBERS + lists if row not in offered and row.name in device]
    yield "those that it does not offer are missing", not extra, extra


def compare_apis(cuda, opencl, vulkan):
    """Where they differ, it is as docs/kernels.md says."""
    def list_values(name):
        return [device[name] for device in (cuda, opencl, vulkan) if name in device]

    for name in (row.name for row in TABLES["GpuDevice"].rows if row.name not in DIFFERENT):
        values = list_values(name)
        yield f"{name} agrees", values and values == values[:1] * len(values), values
    yield "Vulkan has FP16 as CUDA does", cuda["supports-fp16"] == vulkan["supports-fp16"], ""
    yield ("OpenCL has FP16 only with its extension",
           opencl["supports-fp16"] == ("cl_khr_fp16" in opencl["extensions"]), "")
    yield ("OpenCL tells no grid and no matrix types",
           not {"max-work-group-counts", "matrix-types"} & set(opencl), "")
    if "VK_KHR_cooperative_matrix" in vulkan["extensions"]:
        types = [cuda["matrix-types"], vulkan["matrix-types"]]
        yield "CUDA has Vulkan's matrix types", set() < set(types[1]) <= set(types[0]), types
    sizes = list_values("total-memory")
    yield "Vulkan's memory adds the reserve", sizes[0] == sizes[1] <= sizes[2], sizes
    sizes = list_values("max-allocation-size")
    yield "CUDA has the largest buffer", sizes[0] == cuda["total-memory"] >= max(sizes), sizes
    sizes = list_values("max-local-mem-size")
    yield "only CUDA opts in to more shared memory", sizes == [
        cuda["max-shared-memory-per-block-optin"], *[cuda["local-mem-size"]] * 2], sizes


def compare(snapshot):
    """Yields what was checked, whether it holds, and the details."""
    first = snapshot["devices"][0]
    same = {device["api"]: device for device in snapshot["devices"]
            if device.get("uuid") == first["uuid"]}
    yield "the GPU has all three APIs", len(same) == 3, list(same)
    if len(same) == 3:
        yield from compare_apis(same["cuda"], same["opencl"], same["vulkan"])
        yield from compare_with_driver(same["vulkan"])


if __name__ == "__main__":
    results = list(compare(json.loads(run("gpudev", "--json"))))
    for what, ok, detail in results:
        print("ok  " if ok else "FAIL", what, detail)
    sys.exit(not all(ok for _, ok, _ in results))
