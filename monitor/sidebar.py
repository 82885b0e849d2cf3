"""The list of what there is to see: the overview, cards, devices that have none, and problems."""

from pathlib import Path
from typing import Any, Optional

from gi.repository import Gpu, Gtk

from computer import Computer, is_display_only
from glance import Badge, LoadPlot
from watch import Watch
from widgets import column, label, row, short_label
from words import describe_card, describe_device, is_instance, load_or_state, name_of, value_of

OVERVIEW = "overview"


def describe(item: Any) -> tuple[str, str]:
    """The title and the subtitle of an entry."""
    if isinstance(item, Gpu.Card):
        return name_of(item), describe_card(item)
    if isinstance(item, Gpu.Device):
        return name_of(item), describe_device(item)
    if isinstance(item, Gpu.Problem):
        return "Driver Problem", Path(item.format("source") or "").name
    return "Overview", ""


class Entry(Gtk.ListBoxRow):
    def __init__(self, item: Any, picture: Gtk.Widget) -> None:
        super().__init__()
        self.item = item
        title, subtitle = describe(item)
        self.first = row(short_label(title), spacing=6, tooltip_text=title)
        self.second = row(short_label(subtitle, "dim-label"), classes="caption", spacing=6,
                          visible=bool(subtitle))
        picture.set_size_request(40, -1)
        self.set_child(row(picture, column(self.first, self.second, valign=Gtk.Align.CENTER),
                           spacing=10, margin_top=7, margin_bottom=7))


class CardEntry(Entry):
    def __init__(self, watch: Watch) -> None:
        self.plot = LoadPlot(watch, 30)
        self.plot.set_properties(valign=Gtk.Align.CENTER, can_target=False)
        self.plot.add_css_class("thumbnail")
        super().__init__(watch.card, self.plot)
        self.watch = watch
        self.badge, self.load = Badge(visible=False), label(classes="numeric")
        self.first.append(self.badge)
        self.second.append(self.load)
        watch.feed(self, ["utilization", "findings"], self.update)

    def update(self) -> None:
        self.badge.show_findings(self.watch.findings)
        self.load.set_label(load_or_state(self.watch.monitor))
        self.plot.update()


class InstanceEntry(Entry):
    """It is indented under its card, and has memory of its own but no load."""

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch.card, Gtk.Box())
        self.watch = watch
        self.memory = label(classes="numeric")
        self.second.append(self.memory)
        watch.feed(self, ["memory-used"], self.update)

    def update(self) -> None:
        self.memory.set_label(value_of(self.watch.monitor, "memory-used"))


class Sidebar(Gtk.ListBox):
    def __init__(self, computer: Computer) -> None:
        super().__init__()
        self.add_css_class("navigation-sidebar")
        self.computer = computer
        self.entries: dict[Any, Entry] = {}
        self.main: list[Any] = []
        self.others: list[Any] = []  # these are tucked away

        self.arrow = Gtk.Image(icon_name="pan-end-symbolic", width_request=40)
        self.expander = Gtk.ListBoxRow(selectable=False, child=row(
            self.arrow, short_label("Other Hardware"), classes="dim-label", spacing=10))
        self.expanded = False
        self.connect("row-activated", self.on_row_activated)

    def on_row_activated(self, _: Gtk.ListBox, chosen: Gtk.ListBoxRow) -> None:
        if chosen is self.expander:
            self.set_expanded(not self.expanded)

    def set_expanded(self, expanded: bool) -> None:
        self.expanded = expanded
        self.arrow.set_from_icon_name("pan-down-symbolic" if expanded else "pan-end-symbolic")
        for item in self.others:
            self.entries[item].set_visible(expanded)

    def make_entry(self, item: Any) -> Entry:
        if isinstance(item, Gpu.Card) and is_instance(item):
            return InstanceEntry(self.computer.watch(item))
        if isinstance(item, Gpu.Card) and not is_display_only(item):
            return CardEntry(self.computer.watch(item))
        icons = {Gpu.Card: "video-display-symbolic", Gpu.Device: "application-x-addon-symbolic",
                 Gpu.Problem: "dialog-warning-symbolic", str: "view-grid-symbolic"}
        [icon] = [icon for kind, icon in icons.items() if isinstance(item, kind)]
        return Entry(item, Gtk.Image(icon_name=icon))

    def refill(self) -> None:
        """An entry that stays keeps its row, and so the selection and the focus."""
        registry, gpus = self.computer.registry, self.computer.list_gpus()
        devices = [device for device in registry if device.card is None]
        cpus = [device for device in devices if (device.device_type or 0) & Gpu.DeviceType.CPU]
        self.main = [*([OVERVIEW] if len(gpus) > 1 else []),
                     *self.computer.list_gpus_and_instances(),
                     *(device for device in devices if device not in cpus),
                     *(problem for problem in registry.list_problems()
                       if problem.hides_hardware is not False)]
        self.others = [*filter(is_display_only, self.computer.cards), *cpus]

        self.entries = {item: self.entries.get(item) or self.make_entry(item)
                        for item in self.main + self.others}
        rows = list(self.entries.values())
        rows.insert(len(self.main), self.expander)
        for gone in [each for each in self if each not in rows]:
            self.remove(gone)
        for index, each in enumerate(rows):
            if self.get_row_at_index(index) is not each:
                if each.get_parent() is self:
                    self.remove(each)
                self.insert(each, index)
            each.set_visible(True)
        self.expander.set_visible(bool(self.others))
        self.set_expanded(self.expanded or (bool(self.others) and not self.main))

    def get_item(self) -> Optional[Any]:
        selected = self.get_selected_row()
        return selected.item if selected is not None else None

    def select(self, item: Any) -> None:
        self.select_row(self.entries[item])
