"""All the cards side by side, below what is wrong with any of them."""

from typing import Callable

from gi.repository import Adw, Gpu, Gtk

from computer import Computer
from glance import Badge, LoadPlot
from notices import NoticeList, of_finding
from watch import Watch
from widgets import column, grid, label, row, scrolling_page, short_label
from words import describe_card, join, label_of, load_or_state, name_of, place_of, value_of

# Each reading, with the one that is its limit.
SUMMARY = {"memory-used": "memory-total", "power": "power-limit", "temperature": None}
FIELDS = ["findings", "utilization", *SUMMARY, *filter(None, SUMMARY.values())]


class CardTile(Gtk.FlowBoxChild):
    def __init__(self, watch: Watch, roomy: bool) -> None:
        super().__init__()
        self.watch = watch
        self.badge, self.load = Badge(visible=False), label(classes="numeric heading")
        self.values = {name: label(classes="numeric") for name in SUMMARY}
        self.plot = LoadPlot(watch, 140 if roomy else 48)

        text = column(row(short_label(name_of(watch.card), "heading"), self.badge, spacing=6),
                      row(short_label(describe_card(watch.card), "caption dim-label"), self.load,
                          margin_bottom=4), classes="tile-text", spacing=2, vexpand=True)
        for name, value in self.values.items():
            text.append(row(short_label(label_of(watch.monitor, name), "dim-label"), value,
                            classes="caption", visible=False))
        self.set_child(column(text, self.plot, classes="card activatable", width_request=264,
                              overflow=Gtk.Overflow.HIDDEN))

    def update(self) -> None:
        self.badge.show_findings(self.watch.findings)
        self.load.set_label(load_or_state(self.watch.monitor))
        for name, value in self.values.items():
            value.get_parent().set_visible(name in self.watch.seen)
            value.set_label(value_of(self.watch.monitor, name, SUMMARY[name]))
        self.plot.update()


class Overview(Adw.Bin):
    def __init__(self, computer: Computer, open_card: Callable[[Gpu.Card], None]) -> None:
        super().__init__()
        self.computer = computer
        self.tiles: list[CardTile] = []
        self.ailing: list[Gpu.Card] = []  # the card of each finding
        self.findings = NoticeList(activatable=True)
        self.findings.connect("row-activated",
                              lambda _, chosen: open_card(self.ailing[chosen.get_index()]))
        self.grid = grid()
        self.grid.connect("child-activated", lambda _, tile: open_card(tile.watch.card))
        self.set_child(scrolling_page(self.findings, self.grid))
        computer.connect("changed", lambda _: self.refill())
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

    def make_tile(self, card: Gpu.Card, roomy: bool) -> CardTile:
        def update() -> None:
            tile.update()
            self.update_findings()

        tile = CardTile(self.computer.watch(card), roomy)
        tile.watch.feed(tile, FIELDS, update)
        return tile

    def update_findings(self) -> None:
        found = [(tile.watch.card, of_finding(finding))
                 for tile in self.tiles for finding in tile.watch.findings]
        found.sort(key=lambda pair: pair[1].style != "error")
        self.ailing = [card for card, _ in found]
        self.findings.set_notices([
            notice._replace(title=join(notice.title, name_of(card), place_of(card)))
            for card, notice in found])
