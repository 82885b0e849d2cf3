// Uses names, lists, labels and null as a GJS program would.

import Gio from 'gi://Gio';
import GObject from 'gi://GObject';
import Gpu from 'gi://Gpu?version=1.0';

const Gauge = GObject.registerClass({
    Properties: {
        'fan-speed': GObject.ParamSpec.int('fan-speed', '', '', GObject.ParamFlags.READWRITE, -1, 100, 7),
    },
}, class extends GObject.Object {});

const cards = Gpu.CardList.get_default();
const registry = Gpu.Registry.get_default();
const monitor = Gpu.Monitor.new(cards.list_cards()[0]);
monitor.sample();

const gauge = new Gauge();
const fans = [null, -1].map(fallback => {
    monitor.bind('fan', gauge, 'fanSpeed', fallback).unbind();
    return gauge.fanSpeed;
});

let refusal = null;
try {
    monitor.bind('clokHz', gauge, 'fanSpeed', null);
} catch (error) {
    refusal = error.matches(Gpu.Error, Gpu.Error.UNKNOWN_ATTRIBUTE);
}

for (const model of [cards, registry, monitor.processes])
    model.constructor.prototype[Symbol.iterator] = Gio.ListStore.prototype[Symbol.iterator];

print(JSON.stringify({
    clock: [monitor.has('clockHz'), monitor.query('clockHz')[1], monitor.format('clockHz')],
    lookups: [monitor.lookup('power'), monitor.lookup('fanRpm')],
    labels: [monitor.find_info('memoryUsed').get_label(),
        Gpu.enum_to_label(Gpu.ThrottleReasons, monitor.throttleReasons)],
    fans,
    refusal,
    pids: monitor.list_processes().map(process => process.pid),
    devices: registry.list_devices(Gpu.Api.ALL, Gpu.DeviceType.ALL).length,
    spread: [[...cards].length, [...registry].length, [...monitor.processes].length],
}));
