"""Prints the names of the devices that the loader gives a program of Vulkan 1.3, in its order.
vulkaninfo can't stand in for this, since it asks more than the fake driver answers."""

import ctypes
import struct

VERSION, ENUMERATE_PORTABILITY = 1 << 22 | 3 << 12, 1

loader = ctypes.CDLL("libvulkan.so.1")
extensions = (ctypes.c_char_p * 1)(b"VK_KHR_portability_enumeration")
application = ctypes.create_string_buffer(struct.pack("iPPIPII", 0, 0, 0, 0, 0, 0, VERSION))
info = struct.pack("iPIPIPIP", 1, 0, ENUMERATE_PORTABILITY, ctypes.addressof(application), 0, 0, 1,
                   ctypes.addressof(extensions))
instance, count, devices = ctypes.c_void_p(), ctypes.c_uint(16), (ctypes.c_void_p * 16)()

if loader.vkCreateInstance(info, None, ctypes.byref(instance)) == 0:
    assert loader.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), devices) == 0
    for device in devices[:count.value]:
        properties = ctypes.create_string_buffer(4096)
        loader.vkGetPhysicalDeviceProperties(ctypes.c_void_p(device), properties)
        print(properties.raw[20:276].split(b"\0")[0].decode())
