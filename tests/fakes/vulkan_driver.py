"""Puts the fake Vulkan driver on a made-up machine. vulkan.c has its keys."""

import json
import struct
import uuid

from machine import NVIDIA, UUID, Driver, write

# The layout of one item of each list.
LAYOUTS = {"heaps": "QI4x", "types": "2I", "families": "6I", "matrices": "IP9I0P",
           "flexibles": "IP10I", "vectors": "IP6I", "heapBudget": "Q", "heapUsage": "Q"}


def version(major, minor, patch=0):
    return major << 22 | minor << 12 | patch


GPU = {
    "apiVersion": version(1, 3, 280), "driverVersion": 580 << 22 | 178 << 14 | 4 << 6,
    "vendorID": NVIDIA, "deviceID": 0x2330, "deviceType": 2, "deviceName": "NVIDIA H100 80GB HBM3",
    "deviceUUID": uuid.UUID(UUID), "driverID": 4, "driverName": "NVIDIA", "pciDevice": 6,
    "extensions": "VK_EXT_pci_bus_info VK_EXT_memory_budget",
    "heaps": [(80 << 30, 1), (64 << 30, 0)], "types": [(1, 0), (6, 1)],
    "heapBudget": [79 << 30, 64 << 30], "families": [(15, 16, 64, 1, 1, 1)],
    "subgroupSize": 32, "maxComputeWorkGroupSize": [1024, 1024, 64], "minTexelOffset": -8,
    "pointSizeGranularity": 0.0625, "viewportBoundsRange": [-65536.0, 0.5],
}


def pack(key, value):
    if isinstance(value, list):
        return b"".join(pack(key, item) for item in value)
    if key in LAYOUTS:
        return struct.pack(LAYOUTS[key], *(value if isinstance(value, tuple) else [value]))
    if isinstance(value, float):
        return struct.pack("f", value)
    if isinstance(value, int):
        return value.to_bytes(8 if value >= 1 << 32 else 4, "little", signed=value < 0)
    if isinstance(value, uuid.UUID):
        return value.bytes
    return value.encode() if isinstance(value, str) else value


def write_manifest(path, library, **more):
    write(path, json.dumps({"file_format_version": "1.0.1", "ICD": {
        "library_path": str(library), "api_version": "1.3.280", **more}}, indent=1))
    return path


class VulkanDriver(Driver):
    def __init__(self, machine, name="nvidia", **values):
        super().__init__("vulkan", machine.lib / f"lib{name}-vulkan.so")
        self.manifest = write_manifest(machine.manifests / f"{name}.json", self.library)
        self.groups["device 0"] = {}
        self.device({**GPU, **values})

    def device(self, values, index=0):
        def is_plain(key):
            return key == "extensions" or key.startswith(("count.", "VK_"))

        return super().device({key: value if is_plain(key) else pack(key, value).hex()
                               for key, value in values.items()}, index)
