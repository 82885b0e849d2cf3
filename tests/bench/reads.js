// Times property reads from GJS, and prints "NAME<tab>NANOSECONDS" lines.

import Bench from 'gi://Bench?version=1.0';
import GLib from 'gi://GLib';
import Gpu from 'gi://Gpu?version=1.0';

const REPEATS = 50000;
const plain = Bench.Plain.new();
const device = Gpu.Registry.get_default().find('cl:0');
const reads = {
    plain: () => plain.warpSize,
    own: () => device.maxSamplers,
};

for (const [name, read] of Object.entries(reads)) {
    const times = Array.from({length: 9}, () => {
        const start = GLib.get_monotonic_time();
        for (let i = 0; i < REPEATS; i++)
            read();
        return (GLib.get_monotonic_time() - start) * 1000 / REPEATS;
    });
    print(`${name}\t${times.sort((a, b) => a - b)[4]}`);
}
