"""Tells whether anyone can see a window."""

from typing import Callable

from gi.repository import Gdk, GLib, Gtk

import compat

CHECK_SECONDS = 3


class Visibility:
    """Before GTK 4.12, Wayland does not tell a window that it is minimised or covered. It only
    stops letting it draw. So this also asks for a frame now and then, and looks if it came."""

    def __init__(self, window: Gtk.Window, changed: Callable[[], None]) -> None:
        self.window, self.changed = window, changed
        self.seen = False
        self.awaits_frame = self.starved = False
        self.timer = 0
        window.connect("realize", lambda _: window.get_surface().connect(
            "notify::state", lambda *_: self.update()))
        window.connect("map", lambda _: self.update())
        window.connect_after("unmap", lambda _: self.update())

    def update(self) -> None:
        seen = (self.window.get_mapped() and not self.starved
                and not self.window.get_surface().get_state() & compat.UNSEEN)
        if seen == self.seen:
            return

        self.seen = seen
        if seen:
            self.timer = GLib.timeout_add_seconds(CHECK_SECONDS, self.check)
        else:
            GLib.source_remove(self.timer)
        self.changed()

    def check(self) -> bool:
        if self.awaits_frame:
            self.starved = True
            self.update()
        else:
            self.awaits_frame = True
            self.window.add_tick_callback(self.on_frame)
        return GLib.SOURCE_CONTINUE

    def on_frame(self, window: Gtk.Widget, clock: Gdk.FrameClock) -> bool:
        self.awaits_frame = self.starved = False
        self.update()
        return GLib.SOURCE_REMOVE
