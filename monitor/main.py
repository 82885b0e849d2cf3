"""A GPU monitor in GTK 4 and libadwaita: gpudev-monitor [SNAPSHOT]"""

import os
import sys
from typing import Optional

import gi

gi.require_versions({"Adw": "1", "Gdk": "4.0", "Gpu": "1.0", "Gtk": "4.0"})
from gi.repository import Adw, Gdk, Gio, GLib, Gpu, Gtk  # noqa: E402

from shortcuts import list_shortcuts  # noqa: E402
from translation import _  # noqa: E402
from window import Window  # noqa: E402


class Application(Adw.Application):
    def __init__(self, application_id: str, schemas: str, icons: str) -> None:
        """The folders are named, since a prefix may be one that GLib does not search."""
        super().__init__(application_id=application_id, flags=Gio.ApplicationFlags.HANDLES_OPEN)
        self.schemas, self.icons = schemas, icons
        self.set_option_context_parameter_string(_("[SNAPSHOT]"))
        self.set_option_context_summary(_("Shows this computer’s GPUs, or those of a snapshot."))

    def do_handle_local_options(self, options: GLib.VariantDict) -> int:
        if Gdk.Display.get_default() is None:
            return fail(_("There is no display to open a window on. In a terminal, use "
                          "“gpudev monitor”."))
        return -1

    def do_startup(self) -> None:
        Adw.Application.do_startup(self)
        Gpu.set_probe_on_host(True)
        source = Gio.SettingsSchemaSource.new_from_directory(self.schemas, None, False)
        self.settings = Gio.Settings.new_full(source.lookup(self.get_application_id(), False))

        style = Gtk.CssProvider()
        style.load_from_path(os.path.join(os.path.dirname(__file__), "style.css"))
        Gtk.StyleContext.add_provider_for_display(Gdk.Display.get_default(), style,
                                                  Gtk.STYLE_PROVIDER_PRIORITY_APPLICATION)
        Gtk.Window.set_default_icon_name(self.get_application_id())

        quit_action = Gio.SimpleAction(name="quit")
        quit_action.connect("activate", lambda *args: self.close_windows())
        self.add_action(quit_action)
        for shortcut in list_shortcuts():
            if shortcut.action:
                self.set_accels_for_action(shortcut.action, shortcut.keys)

    def close_windows(self) -> None:
        for window in self.get_windows():
            window.close()

    def open_window(self, snapshot: Optional[Gio.File] = None) -> None:
        Window(self, self.settings).open(snapshot)

    def do_activate(self) -> None:
        """Started again, it brings back the window that has this computer's history."""
        for window in self.get_windows():
            if window.computer is window.machine:
                window.present()
                return
        self.open_window()

    def do_open(self, files: list[Gio.File], count: int, hint: str) -> None:
        for file in files:
            self.open_window(file)


def fail(message: str) -> int:
    print(f"gpudev-monitor: {message}", file=sys.stderr)
    return 1


def main(application_id: str, schemas: str, icons: str) -> int:
    GLib.set_prgname("gpudev-monitor")
    GLib.set_application_name(_("GPU Monitor"))
    return int(Application(application_id, schemas, icons).run(sys.argv))
