"""Measures the CPU that the GTK monitor uses on made-up computers: gtk_cost.py [SECONDS]"""

import sys
import tempfile
import threading
import time
from pathlib import Path

from gtk_computers import XVFB, Desktop, Laptop, Server, Workstation, play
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


def run_for(seconds):
    from gi.repository import GLib

    loop = GLib.MainLoop()
    GLib.timeout_add(1000 * seconds, loop.quit)
    loop.run()


def measure_shares(row, seconds):
    """Runs on the made-up computer. Drawing is all that happens in the frame clock's frames."""
    from gtk_driver import has_scanned, open_window, select, until

    def report(title):
        run_for(3)
        frames.clear()
        probes, own = time_of_probes(), time.process_time()
        run_for(seconds)
        own, probes, drawing = time.process_time() - own, time_of_probes() - probes, sum(frames)
        spent = {"window": own - drawing, "probe": probes, "drawing": drawing}
        print(f"  {title}:", *(f"{name} {100 * spent[name] / seconds:.3f} %" for name in spent))

    window, frames = open_window(), []
    run_for(1)
    until(lambda: has_scanned(window) or not window.machine.is_scanning())
    select(window, row)
    window.get_frame_clock().connect("before-paint", lambda _: frames.append(-time.thread_time()))
    window.get_frame_clock().connect("after-paint", lambda _: frames.append(time.thread_time()))
    report("shown")
    window.set_visible(False)
    report("hidden")


def measure_stalls():
    """Runs on the made-up computer. A stall is one turn of the main loop."""
    from gtk_driver import has_scanned, load_computer, open_window, select, until
    from gi.repository import GLib

    def report(title, pids):
        computer.nvml.device({"compute": " ".join(f"{pid}:{pid}" for pid in pids) or None})
        turns, end = [], time.monotonic() + 4
        while time.monotonic() < end:
            start = time.thread_time()
            GLib.MainContext.default().iteration(True)
            turns.append(time.thread_time() - start)
        assert len(window.machine.watch(window.machine.cards[0]).monitor.processes) == len(pids)
        print(f"  {title}: the longest stall is {1000 * max(turns):.0f} ms")

    computer, window, crowd = load_computer(), open_window(), range(100000, 101000)
    for pid in crowd:
        computer.add_process(pid, "worker")
    until(lambda: has_scanned(window))
    for row, page in enumerate(["the overview", "a card's page"]):
        select(window, row)
        run_for(2)
        report(f"1,000 processes start on {page}", crowd)
        report("they end together", [])


def visit(kind, script, *arguments):
    def work():
        while not done.wait(1):
            computer.work()

    with tempfile.TemporaryDirectory() as folder:
        computer, done = kind(Machine(Path(folder))), threading.Event()
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        result = play(computer, script, *arguments, display=XVFB + WITH_UDEVD)
        print(f"{kind.__name__}\n{result.stdout}", end="", flush=True)
        done.set()
        worker.join()


def compare(seconds="60"):
    for kind, row in CASES:
        visit(kind, "gtk_cost.py", str(row), seconds)
    visit(Workstation, "gtk_cost.py", "stalls")
    for kind, row in CASES:
        visit(kind, "gtk_start.py")


if __name__ == "__main__":
    if len(sys.argv) <= 2:
        compare(*sys.argv[1:])
    elif sys.argv[2] == "stalls":
        measure_stalls()
    else:
        measure_shares(int(sys.argv[2]), int(sys.argv[3]))
