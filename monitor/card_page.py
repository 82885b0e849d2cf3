"""A card's three tabs: what it is doing, what it is, and its device in each API."""

from gi.repository import Adw, Gio, Gpu, Gtk

from activity import Activity
from attribute_list import AttributeList
from computer import Computer
from watch import Watch
from widgets import status_page
from words import join

# The other groups are on the first tab, and cost the driver more.
DETAILED_GROUPS = ("Load", "Memory", "Power and cooling", "Clocks", "Health")


class Details(Adw.Bin):
    """The rows are many, so they are made when first shown."""

    def __init__(self, watch: Watch) -> None:
        super().__init__(child=AttributeList())
        self.watch = watch
        self.readings = [info for info in watch.monitor.list()
                         if info.get_group() in DETAILED_GROUPS]
        watch.feed(self, [info.get_name() for info in self.readings], self.update)

    def update(self) -> None:
        attributes = self.get_child()
        if not attributes.groups:
            attributes.add(self.watch.card, self.watch.card.list())
            attributes.add(self.watch.monitor, self.readings)
        attributes.filter()


class Devices(Adw.Bin):
    def __init__(self, computer: Computer, card: Gpu.Card) -> None:
        super().__init__()
        self.computer, self.card = computer, card
        self.devices: list[Gpu.Device] = []
        self.chooser = Gtk.DropDown(tooltip_text="Device")
        self.chooser.connect("notify::selected-item", lambda *_: self.show_chosen())
        self.attributes = AttributeList(self.chooser)
        computer.connect("changed", lambda _: self.update())
        self.connect("map", lambda _: self.update())

    def update(self) -> None:
        if not self.get_mapped():
            return

        registry = self.computer.registry
        devices = registry.list_devices_for_card(self.card)
        if devices != self.devices:
            self.devices = devices
            self.chooser.set_model(Gtk.StringList.new(
                [join(device.format_label("api"), registry.dup_key(device)) for device in devices]))
        self.set_child(self.attributes if devices else self.explain_absence())

    def show_chosen(self) -> None:
        if self.chooser.get_selected() < len(self.devices):
            self.attributes.show_device(self.devices[self.chooser.get_selected()])

    def explain_absence(self) -> Adw.StatusPage:
        if self.computer.scans:
            return status_page("system-search-symbolic", "Looking for Devices")
        if self.computer.needs_scan:
            return status_page("weather-clear-night-symbolic", "Not Scanned",
                               "A card is asleep. A scan for devices starts every driver, which "
                               "would wake it.", "Wake and Scan", "win.scan")
        return status_page("application-x-addon-symbolic", "No Devices",
                           "No compute or graphics API that gpudev knows offers this card.")


class CardPage(Gtk.Box):
    def __init__(self, computer: Computer, card: Gpu.Card, show_commands: Gio.Action) -> None:
        super().__init__(orientation=Gtk.Orientation.VERTICAL)
        self.activity = Activity(computer.watch(card), show_commands)
        self.details = Details(computer.watch(card))
        self.devices = Devices(computer, card)

        self.tabs = Adw.ViewStack(vexpand=True, hhomogeneous=False, vhomogeneous=False)
        for tab, title, icon in [(self.activity, "Activity", "power-profile-performance-symbolic"),
                                 (self.details, "Details", "view-list-symbolic"),
                                 (self.devices, "Devices", "application-x-addon-symbolic")]:
            self.tabs.add_titled_with_icon(tab, title.lower(), title, icon)
        self.append(self.tabs)
        self.append(Adw.ViewSwitcherBar(stack=self.tabs, reveal=True))

    def start_search(self) -> None:
        if not isinstance(self.tabs.get_visible_child().get_child(), AttributeList):
            self.tabs.set_visible_child(self.details)
        self.tabs.get_visible_child().get_child().start_search()
