"""The three jobs that people open the GTK monitor for: gtk_jobs.py COMPUTER SCENARIO"""

import csv
import math
import os
import shutil
import signal
import subprocess
from pathlib import Path

from gtk_driver import (click, file, find, open_tab, open_window, run, says, select, texts, until,
                        wait_for_readings)
from gi.repository import Gtk

from computers import GIB, RENDER, busy
from machine import write


def export(window, machine):
    path = machine.folder / "history.csv"
    window.export_history(file(path))
    return list(csv.DictReader(path.read_text().splitlines()))


def did_the_game_throttle(desktop):
    desktop.set_throttled(False)
    window = open_window()
    page = window.page.get_child()
    watch = page.activity.watch
    until(lambda: says(page, "96 W", "No throttling was seen", "1 min ago", "now"))
    assert not window.sidebar.get_mapped()

    window.set_visible(False)
    desktop.set_throttled(True)
    desktop.radeon.sensors({"power1_average": 240 * 10**6})
    until(lambda: watch.monitor.power == 240 and watch.monitor.get_throttling())
    wait_for_readings(watch.monitor, 1)
    assert page.activity.history.graphs["power"].values["power"].get_label() == "96 W of 255 W"
    assert not watch.monitor.has("processes-complete")
    desktop.set_throttled(False)
    desktop.radeon.sensors({"power1_average": 50 * 10**6})
    until(lambda: watch.monitor.power == 50 and not watch.monitor.get_throttling())

    window.present()
    until(lambda: says(page, "50 W", " s Ago", "Thermal Slowdown for", "Yellow: throttling"))
    watch.point_at(watch.timeline.throttled_runs[0][1] - 1)
    assert says(page, "Throttled: Thermal Slowdown")
    watch.point_at(watch.timeline.list_values("power").index(240))
    assert says(page, "240 W of 255 W")
    watch.point_at(None)

    rows = export(window, desktop.machine)
    assert all(row["utilization"] == "34" for row in rows)
    assert ("240", "thermal") in {(row["power"], row["throttle-reasons"]) for row in rows}

    write(Path(os.environ["FAKE_SUSPENDED"]), 1200)
    until(lambda: says(page, "Throttled 20 min Ago", "It throttled earlier than this"))
    click(page, "Show the Last Hour")
    until(lambda: says(page, "60 min ago", "Yellow: throttling"))
    assert 240 in watch.timeline.list_values("power")
    write(Path(os.environ["FAKE_SUSPENDED"]), 4000)
    until(lambda: says(page, "No throttling was seen") and not says(page, "Throttled"))


def did_another_card_throttle(server):
    server.nvml.device({"event-types": 0x801A, "events": ""}, 3)
    window = open_window()
    open_tab(select(window, 1), "devices")
    other = window.machine.watch(window.machine.list_gpus()[3])
    until(other.is_read)
    server.nvml.device({"reasons": 4, "events": "8:31"}, 3)
    until(lambda: other.monitor.get_throttling() and other.history.list_events())
    server.nvml.device({"reasons": 0}, 3)
    until(lambda: not other.monitor.get_throttling())

    overview = select(window, 0)
    until(lambda: says(overview.tiles[3], "Throttled ") and says(overview.notices, "Xid 31"))
    assert not says(overview.tiles[0], "Throttled")
    assert len({row["id"] for row in export(window, server.machine)}) == 8

    page = select(window, 4)
    until(lambda: says(page, "Power Limit for", "Xid 31"))
    [(column, event)] = other.timeline.events
    other.point_at(column)
    assert event.format_label("kind") in page.activity.bar.caption.get_label()


def why_does_the_battery_drain(laptop):
    calls = laptop.nvml.log()
    window = open_window()
    overview = window.page.get_child()
    until(lambda: says(overview, "Suspended", "firefox"))
    assert not says(overview, "Awake")

    laptop.wake()
    until(lambda: says(overview.notices, "Awake", "01:00.0", "blender (PID 70)"))
    overview.notices.get_row_at_index(0).activate()
    page = window.page.get_child()
    until(lambda: says(page, "61 W of 80 W"))

    # The rest comes while nobody looks, and lets the driver go.
    window.set_visible(False)
    laptop.leave_idle()
    until(lambda: page.activity.watch.monitor.resting and calls()[-1] == "nvmlShutdown")
    before = calls()
    window.present()
    until(lambda: says(page, "Resting", "was 9 W", "held open by blender (PID 70)")
          and says(page.activity.processes, "blender"))

    laptop.geforce.set({"power/runtime_status": "suspended"})
    until(lambda: says(page, "Suspended") and not says(page, "Awake") and not says(page, " W"))
    assert calls() == before and page.activity.history.graphs["power"].get_mapped()

    # This load is added up from processes, which were read all along.
    intel = window.machine.watch(window.machine.list_gpus()[1])
    window.set_visible(False)
    laptop.work()
    wait_for_readings(intel.monitor)
    assert not math.isnan(intel.history.list_values("utilization")[-1])


def start_job(computer, name, **keywords):
    """A real process, which the made-up computer has too. It is the only one that a test ends."""
    job = subprocess.Popen(["sleep", "400"])
    stat = Path(f"/tmp/../proc/{job.pid}/stat").read_text()  # round umockdev's /proc
    computer.add_process(job.pid, name, started=int(stat.split()[21]), **keywords)
    return job


def ask_to_end(window, pid):
    def list_rows():
        return [row for row in find(window, Gtk.ListBoxRow)
                if getattr(row, "use", None) and row.use.process.pid == pid]

    until(list_rows)
    click(list_rows()[0], "End Process")
    until(lambda: texts(window.dialog))
    return window.dialog


def answer(dialog, button):
    click(dialog, button)
    until(lambda: not dialog.get_mapped())


def end_a_game(desktop):
    game = start_job(desktop, "<game>", fds={3: (RENDER, busy(9, gfx=0))})
    try:
        window = open_window()
        dialog = ask_to_end(window, game.pid)
        assert says(dialog, f"End <game> (PID {game.pid})?")
        answer(dialog, "Cancel")
        wait_for_readings(window.machine.watch(window.item).monitor, 1)
        assert game.poll() is None

        answer(ask_to_end(window, game.pid), "End Process")
        assert game.wait(40) == -signal.SIGTERM
        shutil.rmtree(desktop.machine.root / f"proc/{game.pid}")
        until(lambda: says(window, "was told to end") and not says(window.page, "<game>"))
    finally:
        game.kill()


def end_a_job_from_the_overview(server):
    job, heir = start_job(server, "stuck"), start_job(server, "brief")
    try:
        server.nvml.device({"compute": f"{job.pid}:{70 * GIB} {heir.pid}:1 5000001:2"}, 4)
        window = open_window()
        processes = window.page.get_child().processes
        until(lambda: len(processes.rows) == 10)
        assert says(processes.list.get_row_at_index(0), "stuck", "84:00.0", "70.0 GiB")
        answer(ask_to_end(window, job.pid), "Force Quit")
        assert job.wait(40) == -signal.SIGKILL

        # Its number is another namespace's.
        dialog = ask_to_end(window, 5000001)
        assert says(dialog, "Could Not End") and "Force Quit" not in texts(dialog)
        answer(dialog, "Close")

        # While the question is open, its number goes to another process.
        dialog = ask_to_end(window, heir.pid)
        server.add_process(heir.pid, "innocent", started=1)
        answer(dialog, "End Process")
        until(lambda: says(window.dialog, "Could Not End"))
        assert heir.poll() is None
    finally:
        job.kill(), heir.kill(), heir.wait()


def a_thousand_processes(workstation):
    workstation.nvml.device({"compute": " ".join(f"{5000000 + n}:{n}" for n in range(1, 1001))})
    window = open_window()
    processes = window.page.get_child().processes
    until(lambda: says(processes, "PID 5001000", "985 Others"))
    assert len(processes.rows) == 15
    processes.more.emit("clicked")
    assert len(processes.rows) == 65
    workstation.nvml.device({"compute": None})
    until(lambda: says(processes, "No process uses these cards") and not processes.rows)


if __name__ == "__main__":
    run(globals())
