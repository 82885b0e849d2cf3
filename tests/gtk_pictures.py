"""Takes pictures of the GTK monitor on made-up computers: gtk_pictures.py FOLDER [SECONDS]

Server-light-1200-6.png is the manual's."""

import struct
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cairo

from gtk_computers import XVFB, Desktop, Laptop, Server, play
from machine import Machine

# The rows of the sidebar to show.
ROWS = {Laptop: [0, 1, 2], Desktop: [0], Server: [0, 6]}


def save_picture(window, machine, path):
    """The server keeps its screen in a file, in which the pixels come last. The window is at the
    top left."""
    dump = (machine.folder / "Xvfb_screen0").read_bytes()
    width, height = struct.unpack_from(">II", dump, 16)
    screen = cairo.ImageSurface.create_for_data(bytearray(dump[-4 * width * height:]),
                                                cairo.FORMAT_RGB24, width, height)
    screen.create_for_rectangle(*window.get_surface_transform(), window.get_width(),
                                window.get_height()).write_to_png(str(path))


def take_pictures(folder, seconds):
    """Runs on the made-up computer."""
    from gtk_driver import keep_working, load_computer, open_window, select, until, wait
    from gi.repository import Adw, Gtk

    computer = load_computer()
    keep_working(computer)
    window = open_window()
    Gtk.Settings.get_default().set_properties(
        gtk_font_name="Cantarell 11", gtk_enable_animations=False, gtk_decoration_layout=":close")
    window.set_visible(False)
    for third in range(3):
        if isinstance(computer, Desktop):
            computer.set_throttled(third == 1)
        elif isinstance(computer, Laptop) and third == 1:
            computer.wake()
        elif isinstance(computer, Server) and third == 1:
            computer.nvml.device({"events": "8:31"}, 5)
        wait(seconds / 3)
    if isinstance(computer, Laptop):
        computer.leave_idle()
    window.present()

    for width, height in (1200, 840), (360, 720):
        window.set_default_size(width, height)
        until(lambda: abs(window.get_width() - width) < 20)
        for row in ROWS[type(computer)]:
            select(window, row)
            wait(2.5)
            for name, scheme in ("light", "FORCE_LIGHT"), ("dark", "FORCE_DARK"):
                Adw.StyleManager.get_default().set_color_scheme(getattr(Adw.ColorScheme, scheme))
                wait(0.5)
                save_picture(window, computer.machine,
                             folder / f"{type(computer).__name__}-{name}-{width}-{row}.png")


def visit(kind, folder, seconds="60"):
    with tempfile.TemporaryDirectory() as root:
        computer = kind(Machine(Path(root)))
        if kind is Server:
            computer.nvml.device({"event-types": 0x801A, "events": ""}, 5)
        play(computer, "gtk_pictures.py", folder, seconds,
             display=(*XVFB[:-1], f"{XVFB[-1]} -fbdir {root}"))


if __name__ == "__main__":
    if sys.argv[1].endswith(".pickle"):
        take_pictures(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda kind: visit(kind, *sys.argv[1:]), ROWS))
