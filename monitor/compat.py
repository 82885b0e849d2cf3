"""What GTK after 4.8 and libadwaita after 1.2 do in another way."""

from typing import Callable

from gi.repository import Adw, Gdk, Gio, GLib, Gtk

UNSEEN = Gdk.ToplevelState.MINIMIZED | getattr(Gdk.ToplevelState, "SUSPENDED", 0)


def get_colour(widget: Gtk.Widget) -> Gdk.RGBA:
    return (widget if hasattr(widget, "get_color") else widget.get_style_context()).get_color()


def show_error(window: Gtk.Window, heading: str, body: str) -> Gtk.Widget:
    if hasattr(Adw, "AlertDialog"):
        dialog = Adw.AlertDialog(heading=heading, body=body)
        dialog.add_response("close", "Close")
        dialog.present(window)
    else:
        dialog = Adw.MessageDialog(transient_for=window, heading=heading, body=body)
        dialog.add_response("close", "Close")
        dialog.present()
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
