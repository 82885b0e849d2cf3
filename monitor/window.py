"""The window: a sidebar, the page of what is selected in it, and the actions of the menu."""

from pathlib import Path
from typing import Any, Optional

from gi.repository import Adw, Gio, GLib, Gpu, Gtk

import compat
from attribute_list import AttributeList
from card_page import CardPage
from computer import Computer
from overview import Overview
from sidebar import OVERVIEW, Entry, Sidebar, describe
from visibility import Visibility
from widgets import status_page
from words import join, name_of


@Gtk.Template(filename=str(Path(__file__).with_name("window.ui")))
class Window(Adw.ApplicationWindow):
    __gtype_name__ = "MonitorWindow"

    toasts = Gtk.Template.Child()
    leaflet = Gtk.Template.Child()
    source_title = Gtk.Template.Child()
    spinner = Gtk.Template.Child()
    sidebar_holder = Gtk.Template.Child()
    snapshot_bar = Gtk.Template.Child()
    snapshot_time = Gtk.Template.Child()
    page_title = Gtk.Template.Child()
    page = Gtk.Template.Child()

    def __init__(self, application: Adw.Application, snapshot: Optional[Gio.File] = None) -> None:
        super().__init__(application=application)
        self.add_actions()
        self.visibility = Visibility(self, self.update_pause)
        self.pages: dict[tuple[Computer, Any], Gtk.Widget] = {}
        self.sidebars: dict[Computer, Sidebar] = {}
        self.item: Any = None  # what the page shows
        self.machine = self.computer = Computer(Gpu.Registry.peek_default())
        self.show_computer(self.machine)
        if snapshot is not None:
            self.open_snapshot(snapshot)
        self.show_pane("page")

    def add_actions(self) -> None:
        def choose(save_as: str, use: Any) -> None:
            self.chooser = compat.choose_file(self, save_as, use)

        for name, callback in [
            ("scan", lambda *_: self.machine.scan_again()),
            ("open", lambda *_: choose("", self.open_snapshot)),
            ("save", lambda *_: choose("gpus.json", self.save_snapshot)),
            ("close-snapshot", lambda *_: self.show_computer(self.machine)),
            ("copy", lambda *_: self.copy_summary()),
            ("search", lambda *_: getattr(self.page.get_child(), "start_search", lambda: None)()),
            ("back", lambda *_: self.show_pane("sidebar")),
        ]:
            action = Gio.SimpleAction(name=name)
            action.connect("activate", callback)
            self.add_action(action)
        self.add_action(Gio.SimpleAction.new_stateful("show-commands", None,
                                                      GLib.Variant("b", False)))

    def update_pause(self) -> None:
        self.machine.set_paused(not self.visibility.seen or self.computer is not self.machine)

    def show_pane(self, name: str) -> None:
        """A narrow window has room for one of the two."""
        self.leaflet.props.visible_child_name = name

    def show_computer(self, computer: Computer) -> None:
        if not self.computer.live:
            del self.sidebars[self.computer]
            self.pages = {key: page for key, page in self.pages.items() if key[0].live}
        if computer not in self.sidebars:
            self.sidebars[computer] = sidebar = Sidebar(computer)
            sidebar.connect("row-selected", self.on_row_selected)
            sidebar.connect("row-activated", self.on_row_activated)
            computer.connect("changed", lambda _: self.refill())

        self.computer, self.sidebar, self.item = computer, self.sidebars[computer], None
        self.sidebar_holder.set_child(self.sidebar)
        self.source_title.set_subtitle(computer.snapshot_name or "")
        saved = computer.registry.dup_time()
        self.snapshot_time.set_label(
            saved.to_local().format("Saved %x %H:%M") if saved is not None else "Snapshot")
        self.snapshot_bar.set_visible(not computer.live)
        self.lookup_action("scan").set_enabled(computer.live)
        self.refill()
        self.update_pause()

    def refill(self) -> None:
        self.spinner.set_spinning(self.computer.scans > 0)
        self.sidebar.refill()
        if isinstance(self.item, Gpu.Card) and self.item not in self.sidebar.entries:
            self.tell(f"{name_of(self.item)} was removed")

        kept = [item for item in (self.item, self.sidebar.get_item(), *self.sidebar.main)
                if item in self.sidebar.entries]
        if kept:
            self.sidebar.select(kept[0])
        self.show_item(kept[0] if kept else None)

    def on_row_selected(self, sidebar: Sidebar, selected: Optional[Entry]) -> None:
        if selected is not None and sidebar is self.sidebar:
            self.show_item(selected.item)

    def on_row_activated(self, _: Sidebar, chosen: Gtk.ListBoxRow) -> None:
        if isinstance(chosen, Entry):
            self.show_pane("page")

    def show_item(self, item: Any) -> None:
        if item is not None and item is self.item:
            return

        self.item = item
        title, subtitle = describe(item) if item is not None else ("", "")
        self.page_title.set_properties(title=title, subtitle=subtitle)
        page = self.pages.get((self.computer, item)) or self.make_page(item)
        if isinstance(page, (CardPage, Overview)):
            self.pages[self.computer, item] = page
        self.page.set_child(page)

    def make_page(self, item: Any) -> Gtk.Widget:
        if item is OVERVIEW:
            return Overview(self.computer, self.sidebar.select)
        if isinstance(item, Gpu.Card):
            return CardPage(self.computer, item, self.lookup_action("show-commands"))
        if isinstance(item, Gpu.Device):
            attributes = AttributeList()
            attributes.show_device(item)
            return attributes
        if isinstance(item, Gpu.Problem):
            return status_page("dialog-warning-symbolic", item.format_label("code") or "",
                               item.format("message") or "", "Scan Again", "win.scan")
        if self.computer.scans or self.computer.needs_scan:
            return status_page("system-search-symbolic", "Looking for GPUs")

        reasons = [problem.format("message") for problem in self.computer.registry.list_problems()]
        return status_page("video-display-symbolic", "No GPU Found",
                           "\n\n".join(filter(None, reasons)), "Open a Snapshot…", "win.open")

    def open_snapshot(self, file: Gio.File) -> None:
        path = file.get_path() or file.get_uri()
        try:
            registry = Gpu.Registry.new_from_snapshot(path)
        except GLib.Error as error:
            self.dialog = compat.show_error(self, "Could Not Open the Snapshot", error.message)
            return
        self.show_computer(Computer(registry, GLib.filename_display_basename(path)))

    def save_snapshot(self, file: Gio.File) -> None:
        def save(registry: Gpu.Registry, _: Gio.AsyncResult) -> None:
            try:
                registry.save_snapshot(file.get_path() or file.get_uri())
                self.tell("Snapshot saved")
            except GLib.Error as error:
                self.dialog = compat.show_error(self, "Could Not Save the Snapshot", error.message)

        self.computer.registry.capture_async(None, save)

    def copy_summary(self) -> None:
        computer, lines = self.computer, []
        for card in computer.cards:
            lines.append(join(*describe(card)))
            lines += [f"  {finding.format('message')}" for finding in computer.watch(card).findings]
        lines += [join(*describe(device)) for device in computer.registry]
        lines += [item.format("message") or "" for item in self.sidebar.main
                  if isinstance(item, Gpu.Problem)]
        self.get_clipboard().set("\n".join(lines))
        self.tell("Summary copied")

    def tell(self, text: str) -> None:
        self.toasts.add_toast(Adw.Toast(title=GLib.markup_escape_text(text)))
