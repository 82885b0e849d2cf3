"""Drives the real window of the GTK monitor: gtk_scenarios.py SCENARIO MACHINE_FOLDER"""

import sys
import time
from pathlib import Path

from machine import ROOT, write

sys.path.insert(0, str(ROOT / "monitor"))
import main  # noqa: E402
from gi.repository import Adw, GLib, Gpu, Gtk  # noqa: E402


def until(condition):
    """Runs the main loop. Returns the longest time that it was away."""
    deadline, longest = time.monotonic() + 40, 0
    while not condition():
        before = time.monotonic()
        assert before < deadline, "timed out"
        if not GLib.MainContext.default().iteration(False):
            time.sleep(0.005)
        longest = max(longest, time.monotonic() - before)
    return longest


def wait(seconds):
    end = time.monotonic() + seconds
    return until(lambda: time.monotonic() > end)


def open_window():
    application = main.Application()
    application.register()
    application.activate()
    window = application.get_active_window()
    window.keep = application
    until(window.get_mapped)
    return window


def select(window, index):
    row = window.sidebar.get_row_at_index(index)
    window.sidebar.select_row(row)
    row.activate()
    return window.page.get_child()


def texts(widget):
    """What the labels below the widget show."""
    if not widget.get_visible():
        return []
    own = [widget.get_text()] if isinstance(widget, Gtk.Label) else []
    return own + [text for child in widget for text in texts(child)]


def answer(folder, **values):
    """Changes the fake NVML's first device."""
    path = folder / "lib/libnvidia-ml.so.1.ini"
    write(path, path.read_text() + "".join(f"{key}={value}\n" for key, value in values.items()))


def tour(window, folder):
    until(lambda: window.scans == 0)
    assert [type(item) for item in window.items] == [Gpu.Card, Gpu.Card, Gpu.ClDevice, Gpu.Problem]

    card = select(window, 0)
    until(lambda: "412.5 W of 700 W" in texts(card))
    assert {"power-cap", "1.98 GHz", "<b>&\\u001b"} < set(texts(card))
    assert "Fan Speed" not in texts(card)
    selection = card.process_list.view.get_model()
    selection.set_selected(1)
    assert selection.get_selected_item().pid == 50

    answer(folder, power=100000, compute="50:9000 51:200", **{"fault.nvmlDeviceGetTemperatureV": 3})
    until(lambda: "100 W of 700 W" in texts(card))
    assert (selection.get_selected(), selection.get_selected_item().pid) == (0, 50)
    assert "Temperature" not in texts(card)

    window.activate_action("win.search")
    device = card.tabs.get_visible_child().get_child()
    assert len(texts(device)) > 400 and window.get_focus().is_ancestor(device.entry)
    device.entry.set_text("WARP_SIZE")
    until(lambda: len(texts(device.list)) < 9)
    assert {"warp-size", "32", "The number of threads in a warp."} < set(texts(device))
    device.entry.set_text("no such thing")
    until(lambda: "No Results" in texts(device))

    amd = select(window, 1)
    until(lambda: "34 %" in texts(amd))
    write(folder / "root/sys/devices/pci0/0000:03:00.0/power/runtime_status", "suspended")
    until(lambda: "Sleeping" in texts(amd))
    answer(folder, **{"fault.nvmlDeviceGetPowerUsage": 15})
    until(lambda: "Card Lost" in texts(card.activity))

    assert "Portable Computing Language" in texts(select(window, 2))
    assert any("<broken>.icd" in text and "Update or remove" in text
               for text in texts(select(window, 3)))

    window.activate_action("win.copy")
    copied = []
    window.get_clipboard().read_text_async(None, lambda c, r: copied.append(c.read_text_finish(r)))
    until(lambda: copied)
    assert "CUDA 13.0" in copied[0] and "<broken>.icd" in copied[0]

    ticks = []
    card.monitor.connect("sampled", ticks.append)
    window.set_visible(False)
    wait(1.5)
    assert ticks == []
    window.set_visible(True)
    until(lambda: ticks)

    window.save_snapshot(str(folder / "saved.json"))
    assert len(Gpu.Registry.new_from_snapshot(str(folder / "saved.json"))) == 2
    window.open_snapshot(str(ROOT / "meson.build"))
    assert "line 1" in window.dialog.get_body() and len(window.items) == 4, list(window.items)
    window.dialog.close()
    window.open_snapshot(str(ROOT / "data/snapshots/h200.json"))
    assert [item.name for item in window.items] == ["NVIDIA H200"] * 2
    assert "Hopper" in texts(window.page)
    window.activate_action("win.scan")
    until(lambda: window.scans == 0 and len(window.items) == 4)


def hang(window, folder):
    until(lambda: len(window.machine) == 2)
    assert "Portable Computing Language" in texts(select(window, 2))
    assert wait(1) < 10 and window.spinner.get_spinning()
    until(lambda: "87 %" in texts(select(window, 0)))
    assert window.scans == 1


def empty(window, folder):
    until(lambda: "No GPU Found" in texts(window.page))
    assert any("registers no OpenCL driver" in text for text in texts(window.page))


def asleep(window, folder):
    until(lambda: "Sleeping" in texts(window.page))
    wait(0.5)
    assert len(window.machine) == 0 and window.scans == 0 and "Wake and Scan" in texts(window)
    window.activate_action("win.scan")
    until(lambda: window.scans == 0 and len(window.machine) == 2)


def vulkan(window, folder):
    until(lambda: window.scans == 0)
    [device] = window.items
    assert any(text.startswith("Vulkan 1.") for text in texts(window.sidebar))
    assert {device.name, "subgroup-size"} < set(texts(select(window, 0)))


def narrow(window, folder):
    window.set_default_size(360, 640)
    until(lambda: window.leaflet.get_folded() and window.scans == 0)
    Adw.StyleManager.get_default().set_color_scheme(Adw.ColorScheme.FORCE_DARK)
    page = select(window, 0)
    until(lambda: page.get_mapped() and "87 %" in texts(page))
    window.activate_action("win.search")
    wait(0.5)
    assert window.page.measure(Gtk.Orientation.HORIZONTAL, -1)[0] <= 360
    window.activate_action("win.back")
    until(window.sidebar.get_mapped)


if __name__ == "__main__":
    globals()[sys.argv[1]](open_window(), Path(sys.argv[2]))
