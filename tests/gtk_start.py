"""Times the GTK monitor's first frame with readings, and an empty libadwaita window's first frame.
gtk_cost.py runs this on a made-up computer."""

import os
import subprocess
import sys
import tempfile
import time

from machine import BUILD

ROUNDS = 7

# Each start is this, and then one of those below.
WATCHER = """
import os, sys, time
import gi
gi.require_versions({"Adw": "1", "Gtk": "4.0"})
from gi.repository import Adw, Gtk

def look(clock, window):
    if is_ready(window):
        print(time.monotonic(), time.process_time(), flush=True)
        os._exit(0)

def follow(windows, position, removed, added):
    windows[position].connect("map", lambda window: window.get_frame_clock().connect(
        "after-paint", look, window))

windows = Gtk.Window.get_toplevels()
windows.connect("items-changed", follow)
"""
EMPTY = """
def is_ready(window):
    return True

application = Adw.Application()
application.connect("activate", lambda application: Adw.ApplicationWindow(
    application=application, content=Adw.HeaderBar(valign=Gtk.Align.START), default_width=1200,
    default_height=840).present())
application.run()
"""
MONITOR = f"""
def is_ready(window):
    return any(watch.is_read() and watch.views and watch.on_sampled
               for watch in window.computer.watches.values())

__file__ = {str(BUILD / "monitor/uninstalled.py")!r}
exec(open(__file__).read())
"""


def start(source, bytecode):
    """The time that passes, and the CPU time of the window's process. As when it is installed, the
    modules are compiled already, after the first round."""
    began = time.monotonic()
    ended, used = subprocess.check_output([sys.executable, "-c", WATCHER + source], env={
        **os.environ, "PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}).split()
    return float(ended) - began, float(used)


with tempfile.TemporaryDirectory() as folder:
    rounds = [(start(EMPTY, folder), start(MONITOR, folder)) for _ in range(ROUNDS)]
for index, name in enumerate(["time", "CPU time"]):
    empty, monitor = (min(times[index] for times in side) for side in zip(*rounds))
    print(f"  {name} to the first frame with readings: {1000 * monitor:.0f} ms,",
          f"{monitor / empty:.2f} times an empty window's {1000 * empty:.0f} ms")
