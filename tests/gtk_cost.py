"""Measures the CPU that the GTK monitor uses on made-up computers: gtk_cost.py [SECONDS]"""

import sys
import tempfile
import threading
import time
from pathlib import Path

from gtk_computers import XVFB, Desktop, Laptop, Server, play
from machine import Machine
from programs import find_probes

# Each computer, and the sidebar's row of the card that is shown.
CASES = [(Desktop, 0), (Laptop, 2), (Server, 1)]

# As on a desktop, udevd seems to run. Without it, the library looks for hotplug every two seconds.
WITH_UDEVD = ("bwrap", "--dev-bind", "/", "/", "--tmpfs", "/run", "--dir", "/run/udev/control")


def time_of_probes():
    """In seconds, of all of their threads. The path goes round umockdev's /proc."""
    return sum(int(path.read_text().split()[0]) for pid in find_probes()
               for path in Path(f"/tmp/../proc/{pid}/task").glob("*/schedstat")) / 1e9


def measure(row, seconds):
    """Runs on the made-up computer. Drawing is all that happens in the frame clock's frames."""
    from gtk_driver import open_window, select, until
    from gi.repository import GLib

    def run_for(span):
        loop = GLib.MainLoop()
        GLib.timeout_add(1000 * span, loop.quit)
        loop.run()

    def report(title):
        run_for(3)
        frames.clear()
        probes, own = time_of_probes(), time.process_time()
        run_for(seconds)
        own, probes, drawing = time.process_time() - own, time_of_probes() - probes, sum(frames)
        spent = {"window": own - drawing, "probe": probes, "drawing": drawing}
        print(f"  {title}:", *(f"{name} {100 * spent[name] / seconds:.3f} %" for name in spent))

    window, frames = open_window(), []
    until(lambda: window.machine.scans == 0)
    select(window, row)
    window.get_frame_clock().connect("before-paint", lambda _: frames.append(-time.thread_time()))
    window.get_frame_clock().connect("after-paint", lambda _: frames.append(time.thread_time()))
    report("shown")
    window.set_visible(False)
    report("hidden")


def compare(seconds):
    def work(computer, done):
        while not done.wait(1):
            computer.work()

    for kind, row in CASES:
        with tempfile.TemporaryDirectory() as folder:
            computer, done = kind(Machine(Path(folder))), threading.Event()
            worker = threading.Thread(target=work, args=(computer, done), daemon=True)
            worker.start()
            result = play(computer, "gtk_cost.py", str(row), seconds, display=XVFB + WITH_UDEVD)
            print(f"{kind.__name__}\n{result.stdout}", end="")
            done.set()
            worker.join()


if __name__ == "__main__":
    if len(sys.argv) > 2:
        measure(int(sys.argv[2]), int(sys.argv[3]))
    else:
        compare(sys.argv[1] if len(sys.argv) > 1 else "60")
