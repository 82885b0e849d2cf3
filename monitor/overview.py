"""All the cards side by side, between what is wrong with any of them and their processes."""

from typing import Callable

from gi.repository import Adw, GLib, Gpu, Gtk

import process_list
from computer import Computer
from glance import Badge, LoadPlot
from graph import Axis
from history_bar import HistoryBar, describe_marks
from notice_list import NoticeList
from notices import Notice, of_battery, of_events, of_finding, tell_throttling
from translation import _
from values import ValueLabel
from watch import Watch
from widgets import column, grid, label, paragraph, row, scrolling_page, set_name
from words import describe_card, join, load_or_state, name_of, place_of

# Each reading, with the one that is its limit.
SUMMARY = {"memory-used": "memory-total", "power": "power-limit", "temperature": None}

GATHERING_MS = 50  # the cards' readings come one by one


class CardTile(Gtk.FlowBoxChild):
    def __init__(self, watch: Watch, roomy: bool) -> None:
        super().__init__()
        self.watch = watch
        self.name, self.place = name_of(watch.card), describe_card(watch.card)
        self.badge, self.load = Badge(), label(classes="numeric heading")
        self.values = [ValueLabel(watch, name, limit) for name, limit in SUMMARY.items()]
        self.throttled = label(classes="caption warning")
        self.plot, self.axis = LoadPlot(watch, 110 if roomy else 44), Axis()
        self.plot.set_vexpand(watch.live)
        self.axis.set_visible(watch.live)

        text = column(row(paragraph(self.name, "heading"), self.badge, spacing=6),
                      row(paragraph(self.place, "caption dim-label"), self.load, margin_bottom=4),
                      *(row(paragraph(value.title, "dim-label"), value, classes="caption",
                            visible=False) for value in self.values),
                      self.throttled, classes="tile-text", spacing=2, vexpand=not watch.live)
        self.set_child(column(text, self.plot, self.axis, classes="card activatable",
                              width_request=272, overflow=Gtk.Overflow.HIDDEN))

    def update(self) -> None:
        self.badge.show_findings(self.watch.findings)
        self.load.set_label(load_or_state(self.watch.monitor))
        for value in self.values:
            value.update()
        title = tell_throttling(self.watch)
        self.throttled.set_properties(label=title, visible=bool(title))
        self.axis.set_span(self.watch.timeline.span)
        self.plot.update()
        set_name(self, self.name, self.place, self.badge.text, self.load.get_label(),
                 *(value.describe() for value in self.values), title)


def list_urgent(watch: Watch) -> list[Notice]:
    return list(filter(None, [*map(of_finding, watch.findings), *of_events(watch)[:1],
                              of_battery(watch)]))


class Overview(Adw.Bin):
    def __init__(self, computer: Computer, open_card: Callable[[Gpu.Card], None]) -> None:
        super().__init__()
        self.computer = computer
        self.tiles: list[CardTile] = []
        self.subjects: list[Gpu.Card] = []  # the card of each notice
        self.notices = NoticeList(activatable=True)
        self.notices.connect("row-activated",
                             lambda notices, chosen: open_card(self.subjects[chosen.get_index()]))
        self.bar, self.grid = HistoryBar(computer.live), grid(_("Cards"))
        self.grid.connect("child-activated", lambda tiles, tile: open_card(tile.watch.card))
        self.processes = process_list.ProcessList(computer.settings)
        self.timer = 0
        set_name(self, _("Overview"))
        self.set_child(scrolling_page(self.notices, column(self.bar, self.grid, spacing=6),
                                      self.processes))
        computer.connect("changed", lambda computer: self.refill())
        self.refill()

    def refill(self) -> None:
        cards = self.computer.list_gpus()
        if cards == [tile.watch.card for tile in self.tiles]:
            return

        for tile in self.tiles:
            self.grid.remove(tile)
        self.tiles = [self.make_tile(card, len(cards) <= 4) for card in cards]
        for tile in self.tiles:
            self.grid.append(tile)
        self.grid.set_max_children_per_line(2 if len(cards) <= 4 else 4)
        self.processes.watches = [tile.watch for tile in self.tiles]

    def make_tile(self, card: Gpu.Card, roomy: bool) -> CardTile:
        def update() -> None:
            tile.update()
            self.timer = self.timer or GLib.timeout_add(GATHERING_MS, self.update_lists)

        tile = CardTile(self.computer.watch(card), roomy)
        tile.watch.feed(tile, process_list.READINGS, update)
        return tile

    def focus_processes(self) -> None:
        self.processes.take_focus()

    def update_lists(self) -> bool:
        self.timer = 0
        found = [(tile.watch.card, notice) for tile in self.tiles
                 for notice in list_urgent(tile.watch)]
        found.sort(key=lambda pair: pair[1].style != "error")
        self.subjects = [card for card, notice in found]
        self.notices.set_notices([notice._replace(card=join(name_of(card), place_of(card)))
                                  for card, notice in found])
        self.bar.set_caption(join(_("Load"),
                                  describe_marks([tile.watch.timeline for tile in self.tiles])))
        self.processes.update()
        return GLib.SOURCE_REMOVE
