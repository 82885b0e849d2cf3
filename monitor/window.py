"""The window: a sidebar, the page of what is selected in it, and the actions of the menu."""

from typing import Any, Callable, Optional

from gi.repository import Adw, Gio, GLib, Gpu, Gtk

import compat
from attribute_list import AttributeList
from card_page import CardPage
from computer import Computer
from exports import make_csv, make_summary
from menu import make_about, make_menu_button
from overview import Overview
from panes import Pane, make_panes
from shortcuts import make_shortcuts_page
from sidebar import OVERVIEW, Entry, Sidebar, describe
from translation import _
from visibility import Visibility
from watch import Watch
from widgets import column, paragraph, row, status_page
from words import name_of


class SnapshotBar(Gtk.Box):
    def __init__(self) -> None:
        super().__init__(css_classes=["snapshot-bar"], spacing=6)
        self.text = paragraph(classes="heading")
        self.append(self.text)
        self.append(Gtk.Button(label=_("Close"), tooltip_text=_("Go Back to This Computer"),
                               action_name="win.close-snapshot", valign=Gtk.Align.CENTER))

    def show_computer(self, computer: Computer) -> None:
        self.set_visible(not computer.live)
        saved = computer.registry.dup_time()
        text = _("Snapshot {file}") if saved is None else _("Snapshot {file}, saved {time}")
        self.text.set_label(text.format(file=computer.snapshot_name,
                                        time=saved and saved.to_local().format("%x %H:%M")))


class Window(Adw.ApplicationWindow):
    def __init__(self, application: Adw.Application, settings: Gio.Settings) -> None:
        width, height = settings.get_value("size").unpack()
        super().__init__(application=application, title=_("GPU Monitor"), default_width=width,
                         default_height=height, maximized=settings.get_boolean("maximized"),
                         width_request=360, height_request=294)
        self.settings = settings
        self.machine: Optional[Computer] = None  # from when it is first shown
        self.pages: dict[tuple[Computer, Any], Gtk.Widget] = {}
        self.sidebars: dict[Computer, Sidebar] = {}
        self.item: Any = None  # what the page shows
        self.dialog: Optional[Gtk.Widget] = None  # the last one

    def open(self, snapshot: Optional[Gio.File]) -> None:
        """The drivers start first, and work while the widgets are made."""
        failure = None
        try:
            self.computer = self.get_machine() if snapshot is None else self.load(snapshot)
        except GLib.Error as error:
            self.computer, failure = self.get_machine(), error.message

        self.build()
        self.add_actions()
        self.visibility = Visibility(self, self.update_hidden)
        self.show_computer(self.computer)
        self.present()
        if failure is not None:
            self.show_error(_("Could Not Open the Snapshot"), failure)

    def build(self) -> None:
        self.sidebar_holder = Gtk.ScrolledWindow(hscrollbar_policy=Gtk.PolicyType.NEVER)
        self.snapshot_bar, self.page = SnapshotBar(), Adw.Bin(vexpand=True)
        self.left = Pane(self.sidebar_holder)
        self.right = Pane(column(self.snapshot_bar, self.page))
        self.left.title.set_title(_("GPU Monitor"))
        self.left.header.pack_end(make_menu_button())

        menu = make_menu_button()
        self.spinner = Gtk.Spinner(tooltip_text=_("Waiting for Drivers"))
        self.right.header.pack_end(row(self.spinner, menu, spacing=6))
        self.panes = make_panes(self, self.left, self.right, menu)
        self.toasts = Adw.ToastOverlay(child=self.panes.widget)
        self.set_content(self.toasts)

    def add_actions(self) -> None:
        def choose(save_as: str, use: Callable[[Gio.File], None]) -> None:
            self.chooser = compat.choose_file(self, save_as, use)

        def on_page(method: str) -> None:
            getattr(self.page.get_child(), method, lambda: None)()

        def add(name: str, act: Callable[..., None], parameter: Optional[str] = None) -> None:
            action = Gio.SimpleAction.new(name, parameter and GLib.VariantType(parameter))
            action.connect("activate", lambda action, value: act(value.unpack()) if parameter
                           else act())
            self.add_action(action)

        add("scan", lambda: self.computer.scan_again())
        add("open", lambda: choose("", self.open_snapshot))
        add("save", lambda: choose("gpus.json", self.save_snapshot))
        add("export", lambda: choose("gpu-history.csv", self.export_history))
        add("close-snapshot", lambda: self.show_computer(self.get_machine()))
        add("copy", self.copy_summary)
        add("search", lambda: on_page("start_search"))
        add("processes", lambda: on_page("focus_processes"))
        add("tab", self.show_tab, "s")
        add("step", lambda rows: self.sidebar.step(rows), "i")
        add("back", self.show_sidebar)
        add("about", lambda: self.show_dialog(make_about(self.get_application())))
        add("shortcuts", lambda: self.show_dialog(
            compat.make_dialog(_("Keyboard Shortcuts"), make_shortcuts_page(), 480, 640)))
        for key in ("span", "process-order", "show-commands", "show-other-hardware"):
            self.add_action(self.settings.create_action(key))
        self.lookup_action("show-other-hardware").connect("notify::state",
                                                          lambda *args: self.refill())

    def do_close_request(self) -> bool:
        """libadwaita keeps a window whose dialog is open."""
        if Adw.ApplicationWindow.do_close_request(self):
            return True

        self.settings.set_value("size", GLib.Variant("(ii)", tuple(self.get_default_size())))
        self.settings.set_boolean("maximized", self.is_maximized())
        for computer in self.sidebars:
            computer.close()
        return False

    def get_machine(self) -> Computer:
        if self.machine is None:
            self.machine = Computer(Gpu.Registry.peek_default(), self.settings)
        return self.machine

    def update_hidden(self) -> None:
        for computer in self.sidebars:
            computer.set_hidden(not self.visibility.seen or computer is not self.computer)

    def show_sidebar(self) -> None:
        self.panes.show_sidebar()
        if self.sidebar.get_mapped() and (selected := self.sidebar.get_selected_row()):
            selected.grab_focus()

    def show_tab(self, name: str) -> None:
        if isinstance(page := self.page.get_child(), CardPage):
            page.tabs.set_visible_child_name(name)

    def show_computer(self, computer: Computer) -> None:
        if computer is not self.computer and not self.computer.live:
            self.computer.close()
            del self.sidebars[self.computer]
        if computer not in self.sidebars:
            self.sidebars[computer] = sidebar = Sidebar(computer)
            sidebar.connect("row-selected", self.on_row_selected)
            sidebar.connect("row-activated", lambda *args: self.panes.show_page())
            computer.connect("changed", lambda computer: self.refill())

        self.computer, self.sidebar, self.item = computer, self.sidebars[computer], None
        self.sidebar_holder.set_child(self.sidebar)
        self.left.title.set_subtitle(computer.snapshot_name or "")
        self.snapshot_bar.show_computer(computer)
        self.lookup_action("scan").set_enabled(computer.live)
        self.refill()
        self.update_hidden()

    def refill(self) -> None:
        scanning = self.computer.scans > 0
        self.spinner.set_properties(spinning=scanning, visible=scanning)
        self.sidebar.refill()
        self.panes.set_has_sidebar(len(self.sidebar.entries) > 1)
        if isinstance(self.item, Gpu.Card) and self.item not in self.computer.watches:
            self.tell(_("{card} was removed").format(card=name_of(self.item)))

        kept = [item for item in (self.item, self.sidebar.get_item(), *self.sidebar.entries)
                if item in self.sidebar.entries]
        if kept:
            self.sidebar.select(kept[0])
        self.show_item(kept[0] if kept else None)
        self.pages = {(computer, item): page for (computer, item), page in self.pages.items()
                      if computer in self.sidebars
                      and (item is OVERVIEW or item in computer.watches)}

    def on_row_selected(self, sidebar: Sidebar, selected: Optional[Entry]) -> None:
        if selected is not None and sidebar is self.sidebar:
            self.show_item(selected.item)

    def show_item(self, item: Any) -> None:
        if item is not None and item is self.item:
            return

        self.item = item
        title, subtitle = describe(item) if item is not None else (_("GPU Monitor"), "")
        self.right.title.set_properties(title=title, subtitle=subtitle)
        page = self.pages.get((self.computer, item)) or self.make_page(item)
        if isinstance(page, (CardPage, Overview)):
            self.pages[self.computer, item] = page
        had_focus = self.page.get_focus_child() is not None
        self.page.set_child(page)
        if had_focus:
            self.set_focus(None)
            page.child_focus(Gtk.DirectionType.TAB_FORWARD)
        self.lookup_action("export").set_enabled(bool(self.list_shown_watches()))

    def make_page(self, item: Any) -> Gtk.Widget:
        if item is OVERVIEW:
            return Overview(self.computer, self.sidebar.select)
        if isinstance(item, Gpu.Card):
            return CardPage(self.computer, item)
        if isinstance(item, Gpu.Device):
            attributes = AttributeList()
            attributes.show_device(item)
            return attributes
        if isinstance(item, Gpu.Problem):
            return status_page("dialog-warning-symbolic", item.format_label("code") or "",
                               item.format("message") or "", _("Scan Again"), "win.scan")
        if self.computer.is_scanning():
            return status_page("system-search-symbolic", _("Looking for GPUs"))

        reasons = [problem.format("message") for problem in self.computer.registry.list_problems()]
        return status_page("video-display-symbolic", _("No GPU Found"),
                           "\n\n".join(filter(None, reasons)), _("Open a Snapshot…"), "win.open")

    def list_shown_watches(self) -> list[Watch]:
        """Those whose history the page has."""
        cards = self.computer.list_gpus() if self.item is OVERVIEW else [self.item]
        return [self.computer.watch(card) for card in cards
                if isinstance(card, Gpu.Card) and self.computer.live]

    def load(self, file: Gio.File) -> Computer:
        path = file.get_path() or file.get_uri()
        return Computer(Gpu.Registry.new_from_snapshot(path), self.settings,
                        GLib.filename_display_basename(path))

    def open_snapshot(self, file: Gio.File) -> None:
        try:
            self.show_computer(self.load(file))
        except GLib.Error as error:
            self.show_error(_("Could Not Open the Snapshot"), error.message)

    def save_snapshot(self, file: Gio.File) -> None:
        def save(registry: Gpu.Registry, result: Gio.AsyncResult) -> None:
            try:
                registry.save_snapshot(file.get_path() or file.get_uri())
                self.tell(_("Snapshot saved"))
            except GLib.Error as error:
                self.show_error(_("Could Not Save the Snapshot"), error.message)

        self.computer.registry.capture_async(None, save)

    def export_history(self, file: Gio.File) -> None:
        try:
            file.replace_contents(make_csv(self.list_shown_watches()).encode(), None, False,
                                  Gio.FileCreateFlags.NONE, None)
            self.tell(_("History exported"))
        except GLib.Error as error:
            self.show_error(_("Could Not Export the History"), error.message)

    def copy_summary(self) -> None:
        self.get_clipboard().set(make_summary(self.computer))
        self.tell(_("Summary copied"))

    def show_dialog(self, dialog: Gtk.Widget) -> None:
        self.dialog = dialog
        compat.present(dialog, self)

    def show_error(self, heading: str, body: str) -> None:
        dialog = compat.make_alert(heading, body)
        dialog.add_response("close", _("_Close"))
        self.show_dialog(dialog)

    def tell(self, text: str) -> None:
        self.toasts.add_toast(Adw.Toast(title=GLib.markup_escape_text(text)))
