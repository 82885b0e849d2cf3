// Does what gtk_bind.py does.

import GLib from 'gi://GLib';
import Gpu from 'gi://Gpu?version=1.0';
import Gtk from 'gi://Gtk?version=4.0';
import System from 'system';

const [path, ...texts] = System.programArgs;
Gtk.init();
const loop = new GLib.MainLoop(null, false);
const box = new Gtk.Box();
const bar = new Gtk.LevelBar({maxValue: 100});
const label = new Gtk.Label();
box.append(bar);
box.append(label);
const window = new Gtk.Window({child: box});
window.present();

const monitor = new Gpu.Monitor({card: Gpu.CardList.get_default().get_item(0), interval: 0.05});
monitor.bind('memoryUtilization', bar, 'value', 1);
monitor.bind_format('memoryUtilization', label, 'label', 'Unknown');
let shown = null;

function show() {
    if (label.label === shown)
        return;
    shown = label.label;
    print(`${bar.value}|${shown}`);
    if (texts.length > 0)
        GLib.file_set_contents(path, texts.shift());
    else
        loop.quit();
}

show();
monitor.connect('sampled', show);
monitor.start();
loop.run();
monitor.stop();
