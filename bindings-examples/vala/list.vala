// Lists the devices. Build it with: valac --pkg gpudev-1.0 list.vala

void main () {
    foreach (var device in Gpu.Registry.get_default ().list_devices (ALL, ALL)) {
        print ("%s: %s\n", device.format ("name"), device.format ("total-memory"));
    }
}
