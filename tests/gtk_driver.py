"""Opens the GTK monitor's real window, and does to it what a user would."""

import pickle
import sys
import time
import warnings
from pathlib import Path

from machine import ROOT

sys.path.insert(0, str(ROOT / "monitor"))
import main  # noqa: E402
from gi.repository import Gio, GLib, Gtk  # noqa: E402


def load_computer():
    return pickle.loads(Path(sys.argv[1]).read_bytes())


def until(condition, limit=40):
    deadline = time.monotonic() + limit
    while not condition():
        assert time.monotonic() < deadline, [texts(top) for top in Gtk.Window.list_toplevels()]
        if not GLib.MainContext.default().iteration(False):
            time.sleep(0.01)


def wait(seconds):
    end = time.monotonic() + seconds
    until(lambda: time.monotonic() > end, seconds + 40)


def keep_working(computer):
    return GLib.timeout_add(100, lambda: computer.work() or GLib.SOURCE_CONTINUE)


def file(path):
    return Gio.File.new_for_path(str(path))


def open_window(snapshot=None):
    warnings.simplefilter("error")
    application = main.Application()
    application.register()
    if snapshot is None:
        application.activate()
    else:
        application.open([file(snapshot)], "")
    window = application.get_active_window()
    window.keep = application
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
