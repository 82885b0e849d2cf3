// Picks the fastest device that computes in doubles, without blocking the main loop.
// Run it with: gjs -m pick.js

import Gio from 'gi://Gio';
import GLib from 'gi://GLib';
import Gpu from 'gi://Gpu?version=1.0';

Gio._promisify(Gpu.Registry.prototype, 'scan_async');

const speed = device => device.computeUnits * (device.simdWidth || 1) * device.maxClockHz;

async function pick() {
    const registry = Gpu.Registry.peek_default();
    await registry.scan_async(Gpu.Api.ALL, null);

    const [best] = registry.list_devices(Gpu.Api.ALL, Gpu.DeviceType.ALL)
        .filter(device => device.supportsFp64)
        .sort((a, b) => speed(b) - speed(a));
    print(best ? `${registry.dup_key(best)} ${best.format('name')}` : 'No device computes in doubles');
}

const loop = new GLib.MainLoop(null, false);
pick().catch(logError).finally(() => loop.quit());
loop.run();
