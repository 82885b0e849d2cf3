"""The list of what there is to see: the overview, cards, devices that have none, and problems."""

import os
from typing import Any, Optional

from gi.repository import Gpu, Gtk

from computer import Computer, is_display_only
from glance import Badge, LoadPlot
from translation import _
from values import ValueLabel
from watch import Watch
from widgets import column, icon, label, paragraph, row, set_name
from words import describe_card, describe_device, is_instance, load_or_state, name_of

OVERVIEW = "overview"
TABS = Gtk.DirectionType.TAB_FORWARD, Gtk.DirectionType.TAB_BACKWARD


def describe(item: Any) -> tuple[str, str]:
    """The title and the subtitle of an entry."""
    if isinstance(item, Gpu.Card):
        return name_of(item), describe_card(item)
    if isinstance(item, Gpu.Device):
        return name_of(item), describe_device(item)
    if isinstance(item, Gpu.Problem):
        return _("Driver Problem"), os.path.basename(item.format("source") or "")
    return _("Overview"), ""


class Entry(Gtk.ListBoxRow):
    def __init__(self, item: Any, picture: Gtk.Widget) -> None:
        super().__init__()
        self.item = item
        self.title, self.subtitle = describe(item)
        self.first = row(paragraph(self.title), spacing=6)
        self.second = row(paragraph(self.subtitle, "dim-label"), classes="caption", spacing=6,
                          visible=bool(self.subtitle))
        set_name(self, self.title, self.subtitle)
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
        self.badge, self.load = Badge(), label(classes="numeric")
        self.first.append(self.badge)
        self.second.append(self.load)
        watch.feed(self, Gpu.Readings.BASIC, self.update)

    def update(self) -> None:
        self.badge.show_findings(self.watch.findings)
        self.load.set_label(load_or_state(self.watch.monitor))
        self.plot.update()
        set_name(self, self.title, self.subtitle, self.badge.text, self.load.get_label())


class InstanceEntry(Entry):
    """It is indented under its card, and has memory of its own but no load."""

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch.card, Gtk.Box())
        self.memory = ValueLabel(watch, "memory-used")
        self.second.append(row(self.memory))
        watch.feed(self, Gpu.Readings.BASIC, self.update)

    def update(self) -> None:
        self.memory.update()
        set_name(self, self.title, self.subtitle, self.memory.describe())


class Sidebar(Gtk.ListBox):
    def __init__(self, computer: Computer) -> None:
        super().__init__()
        self.add_css_class("navigation-sidebar")
        self.computer = computer
        self.entries: dict[Any, Entry] = {}
        set_name(self, _("Cards"))

    def do_focus(self, direction: Gtk.DirectionType) -> bool:
        """Tab stops only at the selected row, since each row that gets the focus is selected."""
        selected = self.get_selected_row()
        if selected is not None and direction in TABS:
            return self.get_focus_child() is None and bool(selected.grab_focus())
        return bool(Gtk.ListBox.do_focus(self, direction))

    def make_entry(self, item: Any) -> Entry:
        if isinstance(item, Gpu.Card) and is_instance(item):
            return InstanceEntry(self.computer.watch(item))
        if isinstance(item, Gpu.Card) and not is_display_only(item):
            return CardEntry(self.computer.watch(item))
        icons = {Gpu.Card: "video-display-symbolic", Gpu.Device: "application-x-addon-symbolic",
                 Gpu.Problem: "dialog-warning-symbolic", str: "view-grid-symbolic"}
        [name] = [name for kind, name in icons.items() if isinstance(item, kind)]
        return Entry(item, icon(name))

    def list_items(self) -> list[Any]:
        computer = self.computer
        devices = [device for device in computer.registry if device.card is None]
        cpus = [device for device in devices if (device.device_type or 0) & Gpu.DeviceType.CPU]
        main = [*([OVERVIEW] if len(computer.list_gpus()) > 1 else []),
                *computer.list_gpus_and_instances(),
                *(device for device in devices if device not in cpus), *computer.list_problems()]
        if main and not computer.settings.get_boolean("show-other-hardware"):
            return main
        return [*main, *filter(is_display_only, computer.cards), *cpus]

    def refill(self) -> None:
        """An entry that stays keeps its row, and so the selection and the focus."""
        self.entries = {item: self.entries.get(item) or self.make_entry(item)
                        for item in self.list_items()}
        rows = list(self.entries.values())
        for gone in [each for each in self if each not in rows]:
            self.remove(gone)
        for index, each in enumerate(rows):
            if self.get_row_at_index(index) is not each:
                if each.get_parent() is self:
                    self.remove(each)
                self.insert(each, index)

    def step(self, rows: int) -> None:
        if (selected := self.get_selected_row()) is not None:
            index = (selected.get_index() + rows) % len(self.entries)
            self.select_row(self.get_row_at_index(index))

    def get_item(self) -> Optional[Any]:
        selected = self.get_selected_row()
        return selected.item if selected is not None else None

    def select(self, item: Any) -> None:
        self.select_row(self.entries[item])
