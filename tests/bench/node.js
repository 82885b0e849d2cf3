// What node.c does.

import GLib from 'gi://GLib';
import Gpu from 'gi://Gpu?version=1.0';
import System from 'system';

const registry = Gpu.Registry.get_default();
const cards = Gpu.CardList.get_default().list_cards();
const monitors = [];
const works = {
    pick: () => registry.pick(Number(System.programArgs[0]), null),
    topology() {
        Gpu.CardList.get_default().scan();
        cards.forEach((a, i) => cards.slice(0, i).forEach(b => {
            a.get_distance(b);
            a.count_direct_links(b);
        }));
    },
    check() {
        for (const card of cards) {
            const monitor = new Gpu.Monitor({card, readings: Gpu.Readings.BASIC | Gpu.Readings.HEALTH});
            monitors.push(monitor);
            monitor.sample();
            monitor.list_findings();
        }
    },
    snapshot: () => registry.to_json(),
};

for (const [name, work] of Object.entries(works)) {
    const start = GLib.get_monotonic_time();
    work();
    print(`${name}\t${(GLib.get_monotonic_time() - start) * 1000}`);
}
