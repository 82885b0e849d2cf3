"""The window: a sidebar that follows gpudev's list models, and the page of what is selected."""

from pathlib import Path
from typing import Any, Callable, Optional

from gi.repository import Adw, Gdk, Gio, GLib, Gpu, Gtk, Pango

from card_page import CardPage
from device_page import DevicePage
from status_pages import empty_page, problem_page


def describe(item: Any) -> tuple[str, str, str]:
    """The icon, title and subtitle of a card, a device or a problem."""
    if isinstance(item, Gpu.Problem):
        return "dialog-warning-symbolic", "Driver Problem", Path(item.format("source") or "").name
    title = item.format("name") or item.format("id") or "Unnamed"
    if isinstance(item, Gpu.Card):
        return "video-display-symbolic", title, item.format("pci-address") or "Built in"
    api = Gpu.Api.get_label(item.api)
    facts = (f"{api} {item.format('api-version') or ''}", item.format("total-memory"))
    return "applications-engineering-symbolic", title, " · ".join(filter(None, facts))


def make_row(item: Any) -> Gtk.ListBoxRow:
    icon, title, subtitle = describe(item)
    labels = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, margin_top=6, margin_bottom=6)
    for text, classes in ((title, []), (subtitle, ["caption", "dim-label"])):
        labels.append(Gtk.Label(label=text, css_classes=classes, xalign=0, hexpand=True,
                                ellipsize=Pango.EllipsizeMode.END, max_width_chars=20))
    box = Gtk.Box(spacing=12)
    box.append(Gtk.Image(icon_name=icon))
    box.append(labels)
    row = Gtk.ListBoxRow(child=box, tooltip_text=title)
    row.item = item
    return row


@Gtk.Template(filename=str(Path(__file__).with_name("window.ui")))
class Window(Adw.ApplicationWindow):
    __gtype_name__ = "MonitorWindow"

    toasts = Gtk.Template.Child()
    leaflet = Gtk.Template.Child()
    source_title = Gtk.Template.Child()
    spinner = Gtk.Template.Child()
    sidebar = Gtk.Template.Child()
    page_title = Gtk.Template.Child()
    page = Gtk.Template.Child()

    def __init__(self, application: Adw.Application) -> None:
        super().__init__(application=application)
        self.machine = self.registry = Gpu.Registry.peek_default()
        self.cards = Gpu.CardList.get_default()
        self.card_pages: dict[Gpu.Card, CardPage] = {}
        self.scans = 0

        # The sidebar is three models end to end: cards, devices that have none, and problems.
        self.shown_cards = Gtk.SliceListModel(size=GLib.MAXINT)
        self.devices = Gtk.FilterListModel(filter=Gtk.CustomFilter.new(lambda d: d.card is None))
        self.problems = Gio.ListStore()
        models = Gio.ListStore()
        models.splice(0, 0, [self.shown_cards, self.devices, self.problems])
        self.items = Gtk.FlattenListModel(model=models)
        self.sidebar.bind_model(self.items, make_row)
        self.sidebar.connect("row-selected",
                             lambda _, row: self.show_item(row.item) if row else None)
        self.sidebar.connect("row-activated",
                             lambda *_: self.leaflet.navigate(Adw.NavigationDirection.FORWARD))
        self.items.connect_after("items-changed", lambda *_: self.keep_a_page())
        self.cards.connect("items-changed", lambda *_: self.devices.get_filter().changed(
            Gtk.FilterChange.DIFFERENT))
        self.machine.connect("problems-changed", lambda *_: self.show_problems())

        for name, callback in [
            ("scan", lambda *_: self.scan()),
            ("open", lambda *_: self.choose_file(Gtk.FileChooserAction.OPEN, self.open_snapshot)),
            ("save", lambda *_: self.choose_file(Gtk.FileChooserAction.SAVE, self.save_snapshot)),
            ("copy", lambda *_: self.copy_summary()),
            ("search", lambda *_: getattr(self.page.get_child(), "start_search", lambda: None)()),
            ("back", lambda *_: self.leaflet.navigate(Adw.NavigationDirection.BACK)),
        ]:
            action = Gio.SimpleAction(name=name)
            action.connect("activate", callback)
            self.add_action(action)

        self.connect("realize", lambda _: self.get_surface().connect(
            "notify::state", lambda *_: self.update_sampling()))
        self.connect("notify::visible", lambda *_: self.update_sampling())

        # A scan starts each driver, which wakes its cards. That is for the user to ask for.
        if any(card.power_state == Gpu.PowerState.SUSPENDED for card in self.cards):
            self.show_registry(self.machine, "")
            self.toasts.add_toast(Adw.Toast(title="A card is asleep", timeout=0,
                                            button_label="Wake and Scan", action_name="win.scan"))
        else:
            self.scan()

    def scan(self) -> None:
        self.count_scans(+1)
        self.machine.scan_async(Gpu.Api.ALL, None, lambda *_: self.count_scans(-1))
        self.show_registry(self.machine, "")

    def count_scans(self, change: int) -> None:
        self.scans += change
        self.spinner.set_spinning(self.scans > 0)
        self.keep_a_page()

    def show_registry(self, registry: Gpu.Registry, name: str) -> None:
        self.registry = registry
        self.source_title.set_subtitle(name)
        self.problems.remove_all()
        self.devices.set_model(None)
        self.shown_cards.set_model(self.cards if registry is self.machine else None)
        self.devices.set_model(registry)
        self.show_problems()
        self.keep_a_page()

    def show_problems(self) -> None:
        problems = [p for p in self.registry.list_problems() if p.hides_hardware is not False]
        self.problems.splice(0, len(self.problems), problems)

    def keep_a_page(self) -> None:
        if len(self.items) == 0:
            self.page_title.set_title("")
            self.page.set_child(empty_page(self.registry, self.scans > 0))
            self.leaflet.navigate(Adw.NavigationDirection.FORWARD)
        elif self.sidebar.get_selected_row() is None:
            self.sidebar.select_row(self.sidebar.get_row_at_index(0))
        self.update_sampling()

    def show_item(self, item: Any) -> None:
        self.page_title.set_title(describe(item)[1])
        if isinstance(item, Gpu.Card):
            self.page.set_child(self.card_page(item))
        elif isinstance(item, Gpu.Problem):
            self.page.set_child(problem_page(item))
        else:
            self.page.set_child(DevicePage(item))

    def card_page(self, card: Gpu.Card) -> CardPage:
        if card not in self.card_pages:
            self.card_pages[card] = CardPage(card, self.machine)
        return self.card_pages[card]

    def update_sampling(self) -> None:
        """Every listed card is sampled, so that its graphs have a past, unless nobody can see."""
        surface = self.get_surface()
        seen = self.get_visible() and not (
            surface is not None and surface.get_state() & Gdk.ToplevelState.MINIMIZED)
        wanted = [self.card_page(card) for card in self.shown_cards] if seen else []
        for page in self.card_pages.values():
            (page.monitor.start if page in wanted else page.monitor.stop)()

    def choose_file(self, action: Gtk.FileChooserAction, use: Callable[[str], None]) -> None:
        def respond(chooser: Gtk.FileChooserNative, response: int) -> None:
            if response == Gtk.ResponseType.ACCEPT:
                use(chooser.get_file().get_path())

        self.chooser = Gtk.FileChooserNative(action=action, transient_for=self, modal=True)
        if action == Gtk.FileChooserAction.SAVE:
            self.chooser.set_current_name(f"{GLib.get_host_name()}.json")
        self.chooser.connect("response", respond)
        self.chooser.show()

    def open_snapshot(self, path: Optional[str]) -> None:
        try:
            registry = Gpu.Registry.new_from_snapshot(path or "")
            self.show_registry(registry, GLib.filename_display_basename(path))
        except GLib.Error as error:
            self.show_error("Could Not Open the Snapshot", error)

    def save_snapshot(self, path: Optional[str]) -> None:
        try:
            self.registry.save_snapshot(path or "")
            self.toasts.add_toast(Adw.Toast(title="Snapshot saved"))
        except GLib.Error as error:
            self.show_error("Could Not Save the Snapshot", error)

    def show_error(self, heading: str, error: GLib.Error) -> None:
        self.dialog = Adw.MessageDialog(transient_for=self, heading=heading, body=error.message)
        self.dialog.add_response("close", "Close")
        self.dialog.present()

    def copy_summary(self) -> None:
        lines = [" · ".join(describe(item)[1:]) for item in (*self.shown_cards, *self.registry)]
        lines += [problem.format("message") or "" for problem in self.problems]
        self.get_clipboard().set("\n".join(lines))
        self.toasts.add_toast(Adw.Toast(title="Summary copied"))
