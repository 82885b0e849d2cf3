"""A GPU monitor in GTK 4 and libadwaita: gpudev-monitor [SNAPSHOT]"""

import sys
from pathlib import Path

import gi

gi.require_versions({"Adw": "1", "Gdk": "4.0", "Gpu": "1.0", "Gtk": "4.0"})
from gi.repository import Adw, Gdk, Gio, GLib, Gtk  # noqa: E402

from window import Window  # noqa: E402

SHORTCUTS = {
    "win.open": ["<Control>o"],
    "win.save": ["<Control>s"],
    "win.copy": ["<Control><Shift>c"],
    "win.scan": ["<Control>r", "F5"],
    "win.search": ["<Control>f"],
    "win.back": ["<Alt>Left"],
    "window.close": ["<Control>w", "<Control>q"],
}


class Application(Adw.Application):
    def __init__(self) -> None:
        super().__init__(flags=Gio.ApplicationFlags.HANDLES_OPEN)
        self.set_option_context_parameter_string("[SNAPSHOT]")
        self.set_option_context_summary("Shows this computer’s GPUs, or those of a snapshot.")
        for action, keys in SHORTCUTS.items():
            self.set_accels_for_action(action, keys)

    def do_startup(self) -> None:
        Adw.Application.do_startup(self)
        style = Gtk.CssProvider()
        style.load_from_file(Gio.File.new_for_path(str(Path(__file__).with_name("style.css"))))
        Gtk.StyleContext.add_provider_for_display(Gdk.Display.get_default(), style,
                                                  Gtk.STYLE_PROVIDER_PRIORITY_APPLICATION)

    def do_activate(self) -> None:
        Window(self).present()

    def do_open(self, files: list[Gio.File], count: int, hint: str) -> None:
        for file in files:
            Window(self, file).present()


def main() -> int:
    # The desktop finds the window's desktop file by this name.
    GLib.set_prgname("gpudev-monitor")
    GLib.set_application_name("GPU Monitor")
    return int(Application().run(sys.argv))


if __name__ == "__main__":
    sys.exit(main())
