// Binds a reading, goes to a handle and back, and meets an error.

import GLib from 'gi://GLib';
import GObject from 'gi://GObject';
import Gpu from 'gi://Gpu?version=1.0';

const Gauge = GObject.registerClass({
    Properties: {
        watts: GObject.ParamSpec.double('watts', '', '', GObject.ParamFlags.READWRITE, 0, 1e4, 0),
    },
}, class extends GObject.Object {});

const device = Gpu.Registry.get_default().find('cl:0');
if (Gpu.ClDevice.from_handle(device.query_handle()) !== device || device.query('warp-size-nv')[1] !== 32)
    throw new Error('the device is not itself');

try {
    device.query('half-fp-config');
    throw new Error('a missing value gave no error');
} catch (error) {
    if (!(error instanceof Gpu.Error))
        throw error;
}

const loop = new GLib.MainLoop(null, false);
const gauge = new Gauge();
const monitor = Gpu.Monitor.new(Gpu.CardList.get_default().list_cards()[0]);
monitor.bind_property('power', gauge, 'watts', GObject.BindingFlags.DEFAULT);
monitor.connect('sampled', () => loop.quit());
monitor.start();
loop.run();
print(gauge.watts);
