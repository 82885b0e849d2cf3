"""Opens the GTK monitor's real window, and does to it what a user would."""

import pickle
import sys
import time
import warnings
from pathlib import Path

from machine import BUILD, ROOT

sys.path.insert(0, str(ROOT / "monitor"))
import main  # noqa: E402
from gi.repository import Gio, GLib, Gtk  # noqa: E402

kept = []


def load_computer():
    return pickle.loads(Path(sys.argv[1]).read_bytes())


def until(condition, limit=40):
    deadline = time.monotonic() + limit
    waker = GLib.timeout_add(10, lambda: GLib.SOURCE_CONTINUE, priority=GLib.PRIORITY_LOW)
    while not condition():
        assert time.monotonic() < deadline, [texts(top) for top in Gtk.Window.list_toplevels()]
        GLib.MainContext.default().iteration(True)
    GLib.source_remove(waker)


def wait(seconds):
    end = time.monotonic() + seconds
    until(lambda: time.monotonic() > end, seconds + 40)


def wait_for_readings(monitor, count=2):
    ticks = []
    handler = monitor.connect("sampled", ticks.append)
    until(lambda: len(ticks) >= count)
    monitor.disconnect(handler)


def has_scanned(window):
    return not window.machine.needs_scan and window.machine.scans == 0


def keep_working(computer):
    return GLib.timeout_add(100, lambda: computer.work() or GLib.SOURCE_CONTINUE)


def file(path):
    return Gio.File.new_for_path(str(path))


def start_application():
    warnings.simplefilter("error")
    folder = BUILD / "monitor"
    [icon] = folder.glob("*.svg")
    application = main.Application(icon.stem, str(folder), str(folder))
    application.register()
    kept.append(application)
    return application


def open_window(snapshot=None):
    application = Gio.Application.get_default() or start_application()
    if snapshot is None:
        application.activate()
    else:
        application.open([file(snapshot)], "")
    window = application.get_windows()[0]
    until(window.get_mapped)
    return window


def select(window, index):
    """Clicks a row of the sidebar, and returns the page."""
    window.sidebar.get_row_at_index(index).activate()
    return window.page.get_child()


def open_tab(page, name):
    page.tabs.set_visible_child_name(name)
    return page.tabs.get_visible_child()


def texts(widget):
    """What the labels on screen below the widget show."""
    if not widget.get_mapped():
        return []
    own = [widget.get_text()] if isinstance(widget, Gtk.Label) else []
    return own + [text for child in widget for text in texts(child)]


def says(widget, *parts):
    shown = texts(widget)
    return all(any(part in text for text in shown) for part in parts)


def find(widget, kind):
    """The widgets of a class that are on screen below the widget."""
    if not widget.get_mapped():
        return []
    own = [widget] if isinstance(widget, kind) else []
    return own + [found for child in widget for found in find(child, kind)]


def click(widget, text):
    """A button, by its label or its tooltip."""
    def list_buttons():
        return [button for button in find(widget, Gtk.Button)
                if text in (*texts(button), button.get_tooltip_text())]

    until(list_buttons)
    list_buttons()[0].emit("clicked")


def run(scenarios):
    scenarios[sys.argv[2]](load_computer())
