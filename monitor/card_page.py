"""A card's three tabs: what it is doing, what it is, and its device in each API."""

from typing import Optional

from gi.repository import Adw, Gpu, Gtk

from activity import Activity
from attribute_list import AttributeList
from computer import Computer
from translation import _
from watch import Watch
from widgets import set_name, status_page
from words import join

# The other groups are on the first tab, and cost the driver more.
DETAILED_GROUPS = ("Load", "Memory", "Power and cooling", "Clocks", "Health")


class Details(Adw.Bin):
    """The rows are many, so they are made when first shown."""

    def __init__(self, watch: Watch) -> None:
        super().__init__()
        self.watch = watch
        self.connect("map", lambda widget: None if self.get_child() else self.fill())
        watch.feed(self, Gpu.Readings.HEALTH, lambda: self.get_child().filter())

    def fill(self) -> None:
        card, monitor, attributes = self.watch.card, self.watch.monitor, AttributeList()
        attributes.add(card, card.list())
        attributes.add(monitor, [info for info in monitor.list()
                                 if info.get_group() in DETAILED_GROUPS])
        self.set_child(attributes)


class Devices(Adw.Bin):
    def __init__(self, computer: Computer, card: Gpu.Card) -> None:
        super().__init__()
        self.computer, self.card = computer, card
        self.devices: list[Gpu.Device] = []
        self.attributes: Optional[AttributeList] = None
        computer.connect("changed", lambda computer: self.update())
        self.connect("map", lambda widget: self.update())

    def update(self) -> None:
        if not self.get_mapped():
            return

        if self.attributes is None:
            self.chooser = Gtk.DropDown(tooltip_text=_("Device"))
            self.chooser.connect("notify::selected-item", lambda *args: self.show_chosen())
            set_name(self.chooser, _("Device"))
            self.attributes = AttributeList(self.chooser)

        registry = self.computer.registry
        devices = registry.list_devices_for_card(self.card)
        if devices != self.devices:
            self.devices = devices
            self.chooser.set_model(Gtk.StringList.new(
                [join(device.format_label("api"), registry.dup_key(device)) for device in devices]))
        self.set_child(self.attributes if devices else self.explain_absence())

    def show_chosen(self) -> None:
        if self.attributes is not None and self.chooser.get_selected() < len(self.devices):
            self.attributes.show_device(self.devices[self.chooser.get_selected()])

    def explain_absence(self) -> Adw.StatusPage:
        if self.computer.is_scanning():
            return status_page("system-search-symbolic", _("Looking for Devices"))
        if self.computer.needs_scan:
            return status_page("weather-clear-night-symbolic", _("Not Scanned"),
                               _("A card is asleep. A scan for devices starts every driver, which "
                                 "would wake it."), _("Wake and Scan"), "win.scan")
        return status_page("application-x-addon-symbolic", _("No Devices"),
                           _("No compute or graphics API that gpudev knows offers this card."))


class CardPage(Gtk.Box):
    def __init__(self, computer: Computer, card: Gpu.Card) -> None:
        super().__init__(orientation=Gtk.Orientation.VERTICAL)
        self.activity = Activity(computer.watch(card))
        self.details = Details(computer.watch(card))
        self.devices = Devices(computer, card)

        self.tabs = Adw.ViewStack(vexpand=True, hhomogeneous=False, vhomogeneous=False)
        for tab, name, title, icon in [
                (self.activity, "activity", _("Activity"), "power-profile-performance-symbolic"),
                (self.details, "details", _("Details"), "view-list-symbolic"),
                (self.devices, "devices", _("Devices"), "application-x-addon-symbolic")]:
            self.tabs.add_titled_with_icon(tab, name, title, icon)
            set_name(tab, title)
        self.append(self.tabs)
        self.append(Adw.ViewSwitcherBar(stack=self.tabs, reveal=True))

    def start_search(self) -> None:
        if not isinstance(self.tabs.get_visible_child().get_child(), AttributeList):
            self.tabs.set_visible_child(self.details)
        self.tabs.get_visible_child().get_child().start_search()

    def focus_processes(self) -> None:
        self.tabs.set_visible_child(self.activity)
        self.activity.processes.take_focus()
