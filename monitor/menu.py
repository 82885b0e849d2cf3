"""The main menu, and About."""

from gi.repository import Gdk, Gio, Gpu, Gtk

import compat
from translation import _
from widgets import set_name


def fill_menu(button: Gtk.MenuButton) -> None:
    if button.get_menu_model() is not None:
        return

    menu = Gio.Menu()
    for items in [
        [(_("Show Command _Lines"), "win.show-commands"),
         (_("Show Other _Hardware"), "win.show-other-hardware"),
         (_("Scan for _Devices"), "win.scan")],
        [(_("_Export History…"), "win.export"), (_("_Copy Summary"), "win.copy")],
        [(_("_Open Snapshot…"), "win.open"), (_("_Save Snapshot…"), "win.save")],
        [(_("_Keyboard Shortcuts"), "win.shortcuts"), (_("_About GPU Monitor"), "win.about")],
    ]:
        section = Gio.Menu()
        for item in items:
            section.append(*item)
        menu.append_section(None, section)
    button.set_menu_model(menu)


def make_menu_button() -> Gtk.MenuButton:
    button = Gtk.MenuButton(icon_name="open-menu-symbolic", tooltip_text=_("Main Menu"),
                            primary=True)
    button.set_create_popup_func(fill_menu)
    set_name(button, _("Main Menu"))
    return button


def make_about(application: Gtk.Application) -> Gtk.Widget:
    icon = application.get_application_id()
    theme = Gtk.IconTheme.get_for_display(Gdk.Display.get_default())
    if not theme.has_icon(icon):
        theme.add_search_path(application.icons)

    # Translators: your names, one a line
    translators = _("translator-credits")
    return compat.make_about(application_name=_("GPU Monitor"), application_icon=icon,
                             version=Gpu.VERSION, translator_credits=translators,
                             comments=_("See what your graphics cards are doing"))
