// Picks the largest device that computes in doubles, without blocking the main loop.
// Build it with: valac --pkg gpudev-1.0 pick.vala

async Gpu.Device? pick (Gpu.Registry registry) throws Error {
    Gpu.Device? best = null;

    yield registry.scan_async (ALL, null);
    foreach (var device in registry.list_devices (ALL, ALL)) {
        if (device.supports_fp64 && (best == null || device.total_memory > best.total_memory)) {
            best = device;
        }
    }
    return best;
}

void main () {
    var registry = Gpu.Registry.peek_default ();
    var loop = new MainLoop ();

    pick.begin (registry, (source, result) => {
        try {
            var best = pick.end (result);
            if (best != null) {
                print ("%s %s\n", registry.dup_key (best), best.format ("name"));
            } else {
                print ("No device computes in doubles\n");
            }
        } catch (Error error) {
            printerr ("%s\n", error.message);
        }
        loop.quit ();
    });
    loop.run ();
}
