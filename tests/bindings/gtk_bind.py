"""Shows a reading in a level bar and a label: gtk_bind.py FILE TEXT...

Each time that the label changes, it prints both and writes the next text to the reading's file.
"""

import sys

import gi

gi.require_versions({"Gpu": "1.0", "Gtk": "4.0"})
from gi.repository import GLib, Gpu, Gtk  # noqa: E402

path, *texts = sys.argv[1:]
Gtk.init()
loop, box, bar, label = GLib.MainLoop(), Gtk.Box(), Gtk.LevelBar(max_value=100), Gtk.Label()
box.append(bar)
box.append(label)
window = Gtk.Window(child=box)
window.present()

monitor = Gpu.Monitor(card=Gpu.CardList.get_default()[0], interval=0.05)
monitor.bind("memory_utilization", bar, "value", 1)
monitor.bind_format("memory_utilization", label, "label", "Unknown")
shown = None


def show(*_: object) -> None:
    global shown
    if label.get_label() == shown:
        return
    shown = label.get_label()
    print(f"{bar.get_value():g}|{shown}")
    if texts:
        GLib.file_set_contents(path, texts.pop(0).encode())
    else:
        loop.quit()


show()
monitor.connect("sampled", show)
monitor.start()
loop.run()
