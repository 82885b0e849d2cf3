"""What GNOME asks of any application, in the GTK monitor: gtk_guidelines.py COMPUTER SCENARIO"""

import json
import re
import subprocess
import sys

from gtk_driver import (file, has_scanned, open_tab, open_window, run, says, select, texts, until,
                        wait_for_readings)
from gi.repository import GLib, Gpu, Gtk

from language import CLOSE, OPEN, marked
from machine import ROOT
from shortcuts import list_shortcuts


def press(window, *keys):
    """Through the display's server. With no window manager, nothing else gives the focus."""
    subprocess.run(["xdotool", "search", "--onlyvisible", "--name", window.get_title(),
                    "windowfocus", "key", "--window", "0", *keys], check=True)


def close_dialog(window):
    window.dialog.close()
    until(lambda: not window.dialog.get_mapped())


def the_keyboard(workstation):
    window = open_window()
    until(lambda: has_scanned(window) and says(window.page, "PID 50"))
    press(window, "alt+Down")
    until(lambda: window.item is window.machine.cards[0])
    press(window, "ctrl+2")
    until(lambda: says(window.page, "10 min ago"))
    page = window.page.get_child()

    reached = []
    window.connect("notify::focus-widget", lambda *args: reached.append(window.get_focus()))
    graph = page.activity.history.graphs["utilization"]
    until(lambda: says(page, "PID 5000001") and page.activity.processes.list.get_width() > 0)
    press(window, *["Tab"] * 30, "ctrl+1")
    until(lambda: says(page, "1 min ago"))
    assert {graph, page.activity.processes.headings["name"], window.sidebar.get_selected_row()
            } <= set(reached), [type(each).__name__ for each in reached]

    graph.grab_focus()
    press(window, "shift+Left", "shift+Left")
    until(lambda: page.activity.watch.cursor == 58)
    press(window, "Escape", "alt+2")
    until(lambda: page.details.get_mapped() and page.activity.watch.cursor is None)

    press(window, "ctrl+p")
    until(lambda: window.get_focus() is not None and says(window.get_focus(), "PID 5000001"))
    press(window, "Delete")
    until(lambda: window.dialog is not None and says(window.dialog, "Could Not End", "5000001"))
    close_dialog(window)

    press(window, "ctrl+question")
    until(lambda: says(window.dialog, *(shortcut.title for shortcut in list_shortcuts()), "Ctrl+E"))
    close_dialog(window)
    press(window, "F10")
    until(lambda: says(window, "About GPU Monitor"))


def about_and_what_is_remembered(desktop):
    window = open_window()
    window.activate_action("win.about")
    until(lambda: says(window.dialog, "GPU Monitor", Gpu.VERSION))
    icon = Gtk.IconTheme.get_for_display(window.get_display()).lookup_icon(
        window.dialog.get_application_icon(), None, 64, 1, Gtk.TextDirection.LTR, 0)
    assert icon.get_icon_name() == window.get_application().get_application_id()
    close_dialog(window)
    assert open_window() is window

    for action, value in [("span", GLib.Variant("i", 600)), ("show-commands", None)]:
        window.activate_action(f"win.{action}", value)
    window.set_default_size(700, 500)
    until(lambda: window.get_width() <= 700)
    size = window.get_default_size()
    window.close()

    window = open_window()
    until(lambda: says(window, "10 min ago", "--token"))
    assert window.get_default_size() == size


def a_broken_snapshot(desktop):
    """A dialog that is a window of its own is in front if it is shown after the other."""
    shown, windows = [], Gtk.Window.get_toplevels()
    windows.connect("items-changed", lambda windows, position, removed, added: added and
                    windows[position].connect("map", shown.append))
    window = open_window(ROOT / "meson.build")
    until(lambda: says(window.dialog, "Could Not Open", "line 1"))
    assert shown in ([window], [window, window.dialog])
    close_dialog(window)
    until(lambda: says(window, "96 W"))


READER = """
import gi, json
gi.require_version("Atspi", "2.0")
from gi.repository import Atspi

def walk(node):
    yield node.get_role_name(), node.get_name()
    for index in range(node.get_child_count()):
        yield from walk(node.get_child_at_index(index))

print(json.dumps(list(walk(Atspi.get_desktop(0)))))
"""


def a_screen_reader(workstation):
    def listen():
        path = workstation.machine.folder / "heard.json"
        with path.open("w") as heard, subprocess.Popen([sys.executable, "-c", READER],
                                                       stdout=heard) as reader:
            until(lambda: reader.poll() is not None)
        return json.loads(path.read_text())

    window = open_window()
    until(lambda: has_scanned(window) and says(window.page, "PID 50"))
    while len(nodes := listen()) == 1:
        wait_for_readings(window.machine.watch(window.machine.cards[0]).monitor, 1)
    page = select(window, 1)
    until(lambda: says(page, "412.5 W", "PID 50"))
    nodes += listen()
    for role, name in nodes:
        assert not re.search(r"\+[A-Z]", name), "GTK names a widget by its class"
        if "button" in role or role in ("list", "list item", "table", "table cell"):
            assert name and not name.startswith(("Gtk", "Adw")), (role, name)
    assert {"Power 412.5 W of 700 W", "Main Menu", "End Unknown (PID 5000001)",
            "NVIDIA H100 SXM5 80GB, Discrete · 00:06.0, 87 %"} <= {name for role, name in nodes}


def another_language(laptop):
    def assert_translated(widget):
        """What is left are names, numbers and units."""
        left = " ".join(re.sub(f"{OPEN}.*{CLOSE}", "", text, flags=re.S) for text in texts(widget))
        assert set(re.findall("[A-Za-z]{4,}", left)) <= {
            "NVIDIA", "GeForce", "Mobile", "Intel", "Iris", "Graphics", "root", "blender",
            "firefox", "gnome", "shell", "Ctrl", "Shift", "Left", "Right", "Down", "Delete"}, left

    laptop.nvml.device({"power": 61500})
    laptop.wake()
    window = open_window()
    until(lambda: says(window, marked("Awake and Using Power"), "firefox", "61,5 W"))
    assert_translated(window)
    page = select(window, 1)
    until(lambda: says(page, marked("History"), marked("Graphics Clock")))
    assert_translated(window)

    path = laptop.machine.folder / "history.csv"
    window.export_history(file(path))
    assert path.read_text().startswith("time,id,name,state,") and OPEN not in path.read_text()
    assert ",active," in path.read_text() and ",61.5," in path.read_text()

    open_tab(page, "details")
    until(lambda: says(page, marked("Kernel Driver")))
    window.activate_action("win.shortcuts")
    until(lambda: says(window.dialog, marked("Quit")))
    assert_translated(window.dialog)


if __name__ == "__main__":
    run(globals())
