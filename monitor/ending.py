"""Ends a process, after a question. The library sees to it that no other gets the signal."""

import signal

from gi.repository import Adw, GLib, Gpu, Gtk

import compat
from translation import _
from words import name_process

SIGNALS = {"end": signal.SIGTERM, "kill": signal.SIGKILL}


def ask_to_end(window: Gtk.Window, process: Gpu.Process) -> None:
    def refuse(error: GLib.Error) -> None:
        window.show_error(_("Could Not End the Process"), error.message)

    def respond(dialog: Gtk.Widget, response: str) -> None:
        if response not in SIGNALS:
            return
        try:
            process.send_signal(SIGNALS[response])
        except GLib.Error as error:
            refuse(error)
        else:
            window.tell(_("{process} was told to end").format(process=name))

    name = name_process(process)
    try:
        process.check_signal()
    except GLib.Error as error:
        refuse(error)
        return

    dialog = compat.make_alert(
        _("End {process}?").format(process=name),
        _("Work that it has not saved may be lost. Force it to quit only if it does not end."))
    dialog.add_response("cancel", _("_Cancel"))
    dialog.add_response("kill", _("_Force Quit"))
    dialog.add_response("end", _("_End Process"))
    dialog.set_response_appearance("end", Adw.ResponseAppearance.DESTRUCTIVE)
    dialog.set_properties(default_response="cancel", close_response="cancel")
    dialog.connect("response", respond)
    window.show_dialog(dialog)
