// What node.c does.

import GLib from 'gi://GLib';
import Gpu from 'gi://Gpu?version=1.0';
import System from 'system';

const registry = Gpu.Registry.get_default();
const cards = Gpu.CardList.get_default().list_cards();
const wanted = Number(System.programArgs[0]);
const lookups = [];
const works = {
    pick: () => registry.pick(wanted, null),
    topology() {
        Gpu.CardList.get_default().scan();
        cards.forEach((a, i) => cards.slice(0, i).forEach(b => {
            a.get_distance(b);
            a.count_direct_links(b);
        }));
    },
    hold: () => Gpu.Hold.new(registry, wanted, null, Gpu.HoldFlags.SHARE).release(),
    check: () => registry.check(null, 0),
    lookup() {
        for (const card of cards) {
            lookups.push(Gpu.Lookup.new(registry, card.id, ['power']));
            lookups.at(-1).sample();
        }
    },
    history() {
        for (const lookup of lookups) {
            const history = Gpu.History.new(lookup.get_monitor(), null, 60);
            lookup.sample();
            history.to_csv(null, true);
        }
    },
    snapshot() {
        registry.capture();
        registry.to_json();
    },
};

for (const [name, work] of Object.entries(works)) {
    const start = GLib.get_monotonic_time();
    work();
    print(`${name}\t${(GLib.get_monotonic_time() - start) * 1000}`);
}
