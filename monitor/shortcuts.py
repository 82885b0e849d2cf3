"""The keys, and the list of them that the menu shows."""

from typing import NamedTuple

from gi.repository import Adw, Gtk

from translation import _, pgettext
from widgets import label, row


class Shortcut(NamedTuple):
    group: str
    title: str
    keys: list[str]
    action: str = ""  # none for a key that a widget handles


def list_shortcuts() -> list[Shortcut]:
    history, view, files, general = (pgettext("shortcuts", "History"),
                                     pgettext("shortcuts", "Cards and Processes"),
                                     pgettext("shortcuts", "Snapshots"),
                                     pgettext("shortcuts", "General"))
    return [
        Shortcut(history, _("Show the Last Minute"), ["<Control>1"], "win.span(60)"),
        Shortcut(history, _("Show the Last Ten Minutes"), ["<Control>2"], "win.span(600)"),
        Shortcut(history, _("Show the Last Hour"), ["<Control>3"], "win.span(3600)"),
        Shortcut(history, _("Go Through Time in a Graph"), ["<Shift>Left", "<Shift>Right"]),
        Shortcut(history, _("Export History"), ["<Control>e"], "win.export"),
        Shortcut(view, _("Previous Card"), ["<Alt>Up"], "win.step(-1)"),
        Shortcut(view, _("Next Card"), ["<Alt>Down"], "win.step(1)"),
        Shortcut(view, _("Go to the Sidebar"), ["<Alt>Left"], "win.back"),
        Shortcut(view, _("Show Activity"), ["<Alt>1"], "win.tab::activity"),
        Shortcut(view, _("Show Details"), ["<Alt>2"], "win.tab::details"),
        Shortcut(view, _("Show Devices"), ["<Alt>3"], "win.tab::devices"),
        Shortcut(view, _("Search the Details"), ["<Control>f"], "win.search"),
        Shortcut(view, _("Scan for Devices"), ["<Control>r", "F5"], "win.scan"),
        Shortcut(view, _("Go to the Processes"), ["<Control>p"], "win.processes"),
        Shortcut(view, _("End the Process"), ["Delete"]),
        Shortcut(files, _("Open Snapshot"), ["<Control>o"], "win.open"),
        Shortcut(files, _("Save Snapshot"), ["<Control>s"], "win.save"),
        Shortcut(files, _("Copy Summary"), ["<Control><Shift>c"], "win.copy"),
        Shortcut(general, _("Main Menu"), ["F10"]),
        Shortcut(general, _("Keyboard Shortcuts"), ["<Control>question"], "win.shortcuts"),
        Shortcut(general, _("Close the Window"), ["<Control>w"], "window.close"),
        Shortcut(general, _("Quit"), ["<Control>q"], "app.quit"),
    ]


def make_shortcuts_page() -> Adw.PreferencesPage:
    """GTK's own window for this is deprecated in 4.18, and libadwaita has none before 1.8."""
    page = Adw.PreferencesPage()
    groups: dict[str, Adw.PreferencesGroup] = {}
    for shortcut in list_shortcuts():
        if shortcut.group not in groups:
            groups[shortcut.group] = Adw.PreferencesGroup(title=shortcut.group)
            page.add(groups[shortcut.group])
        caps = [label(Gtk.accelerator_get_label(*Gtk.accelerator_parse(key)[1:]), "key caption")
                for key in shortcut.keys]
        entry = Adw.ActionRow(use_markup=False, title=shortcut.title)
        entry.add_suffix(row(*caps, spacing=6, valign=Gtk.Align.CENTER))
        groups[shortcut.group].add(entry)
    return page
