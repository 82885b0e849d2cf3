"""What a card is doing, and beside that a tab for each of its devices."""

from gi.repository import Adw, Gpu, Gtk

from device_page import DevicePage, ValueRow
from graph import Graph
from process_list import ProcessList
from status_pages import status_page

GRAPHS = [("Load", "utilization", None, "accent"),
          ("Memory", "memory-used", "memory-total", "success"),
          ("Power", "power", "power-limit", "warning"),
          ("Temperature", "temperature", None, "error")]
DETAILS = {"clock-hz": "Clock", "memory-clock-hz": "Memory Clock",
           "throttle-reasons": "Throttled By", "fan-rpm": "Fan Speed", "fan": "Fan Setting"}
NOTICES: dict[Gpu.MonitorState, tuple[str, ...]] = {
    Gpu.MonitorState.SUSPENDED: ("weather-clear-night-symbolic", "Sleeping",
                                 "The card is saving power, and is left alone."),
    Gpu.MonitorState.LOST: ("dialog-error-symbolic", "Card Lost",
                            "The card has gone, or has stopped answering."),
    Gpu.MonitorState.UNSUPPORTED: ("dialog-information-symbolic", "No Readings",
                                   "This card’s driver offers none."),
}
RESTING: tuple[str, ...] = ("media-playback-pause-symbolic", "Idle",
                            "Readings are paused, so that the card can fall asleep.")


class CardPage(Gtk.Box):
    def __init__(self, card: Gpu.Card, registry: Gpu.Registry) -> None:
        super().__init__(orientation=Gtk.Orientation.VERTICAL)
        self.registry = registry
        self.monitor = Gpu.Monitor.new(card)
        self.monitor.connect("sampled", lambda _: self.update())
        self.notice: tuple[str, ...] = ()
        self.readings = self.make_readings()
        self.activity = Adw.Bin()

        self.tabs = Adw.ViewStack(vexpand=True, hhomogeneous=False)
        self.tabs.add_titled_with_icon(self.activity, None, "Activity", "view-grid-symbolic")
        self.tabs.connect("notify::visible-child", lambda *_: self.fill_tab())
        self.device_tabs: dict[Gpu.Device, Adw.Bin] = {}
        self.switcher = Adw.ViewSwitcherBar(stack=self.tabs)
        self.append(self.tabs)
        self.append(self.switcher)
        registry.connect("items-changed", lambda *_: self.update_tabs())
        self.update_tabs()

    def make_readings(self) -> Gtk.Widget:
        self.graphs = [Graph(*spec) for spec in GRAPHS]
        flow = Gtk.FlowBox(selection_mode=Gtk.SelectionMode.NONE, max_children_per_line=2,
                           homogeneous=True, row_spacing=6, column_spacing=6, can_focus=False)
        for graph in self.graphs:
            flow.append(graph)

        self.rows = {name: ValueRow(title) for name, title in DETAILS.items()}
        self.details = Adw.PreferencesGroup()
        for row in self.rows.values():
            self.details.add(row)

        self.process_list = ProcessList(self.monitor)
        self.processes = Adw.PreferencesGroup(title="Processes")
        self.processes.add(self.process_list)

        column = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=18, margin_top=15,
                         margin_bottom=18, margin_start=9, margin_end=9)
        column.append(flow)
        for group in (self.details, self.processes):
            # In line with the graphs, whose box pads each by as much.
            group.set_properties(margin_start=3, margin_end=3)
            column.append(group)
        return Gtk.ScrolledWindow(hscrollbar_policy=Gtk.PolicyType.NEVER,
                                  child=Adw.Clamp(child=column, maximum_size=860,
                                                  tightening_threshold=700))

    def update(self) -> None:
        monitor = self.monitor
        for graph in self.graphs:
            graph.get_parent().set_visible(graph.add(monitor))
        for name, row in self.rows.items():
            row.set_visible(monitor.has(name))
            row.set_value(monitor.format(name) or "")
        self.details.set_visible(any(map(monitor.has, DETAILS)))

        self.process_list.set_visible(len(monitor.processes) > 0)
        self.processes.set_description(
            "Those of other users, or outside this sandbox, can’t be seen."
            if not monitor.processes_complete else "" if len(monitor.processes) else "None")

        notice = RESTING if monitor.resting else NOTICES.get(monitor.state, ())
        if notice and monitor.problem is not None:
            notice = (*notice[:2], monitor.problem.format("message"))
        if notice != self.notice or self.activity.get_child() is None:
            self.activity.set_child(status_page(*notice) if notice else self.readings)
        self.notice = notice

    def update_tabs(self) -> None:
        devices = self.registry.list_devices_for_card(self.monitor.card)
        if devices != list(self.device_tabs):
            for tab in self.device_tabs.values():
                self.tabs.remove(tab)
            self.device_tabs = {device: Adw.Bin() for device in devices}
            for device, tab in self.device_tabs.items():
                self.tabs.add_titled_with_icon(tab, None, Gpu.Api.get_label(device.api),
                                               "applications-engineering-symbolic")
        self.switcher.set_reveal(bool(devices))

    def fill_tab(self) -> None:
        """A device has a couple of hundred rows, so they are made when first shown."""
        for device, tab in self.device_tabs.items():
            if tab is self.tabs.get_visible_child() and tab.get_child() is None:
                tab.set_child(DevicePage(device))

    def start_search(self) -> None:
        if self.tabs.get_visible_child() is self.activity and self.device_tabs:
            self.tabs.set_visible_child(next(iter(self.device_tabs.values())))
        if isinstance(page := self.tabs.get_visible_child().get_child(), DevicePage):
            page.start_search()
