"""What GTK after 4.8 and libadwaita after 1.2 do in another way."""

from typing import Any, Callable

from gi.repository import Adw, Gdk, Gio, GLib, Gtk

from widgets import column

UNSEEN = Gdk.ToplevelState.MINIMIZED | getattr(Gdk.ToplevelState, "SUSPENDED", 0)


def get_colour(widget: Gtk.Widget) -> Gdk.RGBA:
    return (widget if hasattr(widget, "get_color") else widget.get_style_context()).get_color()


def with_header(header: Adw.HeaderBar, content: Gtk.Widget) -> Gtk.Widget:
    content.set_vexpand(True)
    if not hasattr(Adw, "ToolbarView"):
        return column(header, content)

    view = Adw.ToolbarView(content=content)
    view.add_top_bar(header)
    return view


def present(dialog: Gtk.Widget, window: Gtk.Window) -> None:
    if isinstance(dialog, Gtk.Window):
        dialog.set_properties(transient_for=window, modal=True, destroy_with_parent=True)
        dialog.present()
    else:
        dialog.present(window)


def make_alert(heading: str, body: str) -> Gtk.Widget:
    kind = Adw.AlertDialog if hasattr(Adw, "AlertDialog") else Adw.MessageDialog
    return kind(heading=heading, body=body)


def make_about(**properties: Any) -> Gtk.Widget:
    return (Adw.AboutDialog if hasattr(Adw, "AboutDialog") else Adw.AboutWindow)(**properties)


def make_dialog(title: str, page: Gtk.Widget, width: int, height: int) -> Gtk.Widget:
    content = with_header(Adw.HeaderBar(), page)
    if hasattr(Adw, "Dialog"):
        return Adw.Dialog(title=title, child=content, content_width=width, content_height=height)

    dialog = Adw.Window(title=title, content=content, default_width=width, default_height=height)
    keys = Gtk.ShortcutController()
    keys.add_shortcut(Gtk.Shortcut.new(Gtk.ShortcutTrigger.parse_string("Escape"),
                                       Gtk.NamedAction.new("window.close")))
    dialog.add_controller(keys)
    return dialog


def choose_file(window: Gtk.Window, save_as: str, use: Callable[[Gio.File], None]) -> object:
    """Without a name to save as, the file is one to open. Keep the result while the user looks."""
    def finish(dialog: "Gtk.FileDialog", result: Gio.AsyncResult) -> None:
        try:
            file = (dialog.save_finish if save_as else dialog.open_finish)(result)
        except GLib.Error:  # the user chose none
            return
        use(file)

    def respond(chooser: Gtk.FileChooserNative, response: int) -> None:
        if response == Gtk.ResponseType.ACCEPT:
            use(chooser.get_file())

    if hasattr(Gtk, "FileDialog"):
        dialog = Gtk.FileDialog(initial_name=save_as or None)
        (dialog.save if save_as else dialog.open)(window, None, finish)
        return dialog

    action = Gtk.FileChooserAction.SAVE if save_as else Gtk.FileChooserAction.OPEN
    chooser = Gtk.FileChooserNative(action=action, transient_for=window, modal=True)
    if save_as:
        chooser.set_current_name(save_as)
    chooser.connect("response", respond)
    chooser.show()
    return chooser
