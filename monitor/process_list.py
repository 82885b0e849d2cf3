"""A card's processes. Each stays one object from tick to tick, so the selection stays with it."""

from typing import Callable

from gi.repository import Gio, Gpu, Gtk

from watch import Watch
from widgets import column, label, paragraph, short_label
from words import MISSING, join, label_of

NUMBERS = ["utilization", "video-utilization", "memory-used"]
HIDDEN = "Processes of other users, or outside this sandbox, can’t be seen."
UNCOUNTED = "The card’s load leaves them out, and has a gap where it works for them alone."


def compare(first: Gpu.Process, second: Gpu.Process, name: str) -> int:
    a, b = ((process.has(name), process.lookup(name) or 0) for process in (first, second))
    return int(a > b) - int(a < b)


def make_column(name: str, title: str, make_cell: Callable[[], Gtk.Widget],
                fill_cell: Callable[[Gtk.Widget, Gpu.Process], None],
                *others: str) -> Gtk.ColumnViewColumn:
    """A cell is filled again when the attribute changes, or one of the others."""
    handlers: dict[Gtk.ListItem, list[int]] = {}

    def bind(_: Gtk.ListItemFactory, item: Gtk.ListItem) -> None:
        cell, process = item.get_child(), item.get_item()
        handlers[item] = [process.connect(f"notify::{shown}", lambda *_: fill_cell(cell, process))
                          for shown in (name, *others)]
        fill_cell(cell, process)

    def unbind(_: Gtk.ListItemFactory, item: Gtk.ListItem) -> None:
        for handler in handlers.pop(item):
            item.get_item().disconnect(handler)

    factory = Gtk.SignalListItemFactory()
    factory.connect("setup", lambda _, item: item.set_child(make_cell()))
    factory.connect("bind", bind)
    factory.connect("unbind", unbind)
    return Gtk.ColumnViewColumn(title=title, factory=factory, expand=name == "name",
                                sorter=Gtk.CustomSorter.new(compare, name))


def make_number_column(name: str) -> Gtk.ColumnViewColumn:
    # A label's first word is enough for a heading, and lets the table fit a phone.
    return make_column(name, label_of(Gpu.Process(), name).split()[0],
                       lambda: label(classes="numeric", width_chars=5),
                       lambda cell, process: cell.set_label(process.format(name) or MISSING))


class ProcessList(Gtk.Box):
    def __init__(self, watch: Watch, show_commands: Gio.Action) -> None:
        super().__init__(orientation=Gtk.Orientation.VERTICAL, spacing=6, visible=False)
        self.watch, self.show_commands = watch, show_commands
        self.processes = watch.monitor.processes

        self.view = Gtk.ColumnView(reorderable=False, margin_start=6, margin_end=6,
                                   margin_bottom=6)
        self.view.append_column(self.make_name_column())
        self.columns = {name: make_number_column(name) for name in NUMBERS}
        for made in self.columns.values():
            self.view.append_column(made)
        self.view.sort_by_column(self.columns["memory-used"], Gtk.SortType.DESCENDING)
        rows = Gtk.SortListModel(model=self.processes, sorter=self.view.get_sorter())
        self.view.set_model(Gtk.SingleSelection(model=rows, autoselect=False, can_unselect=True))
        show_commands.connect("notify::state", lambda *_: self.ask_for_commands())
        self.ask_for_commands()

        self.table = Gtk.ScrolledWindow(child=self.view, propagate_natural_height=True,
                                        max_content_height=480, overflow=Gtk.Overflow.HIDDEN,
                                        hscrollbar_policy=Gtk.PolicyType.NEVER, margin_top=3)
        self.table.add_css_class("card")
        self.remark = paragraph(classes="dim-label")
        for child in (label(label_of(watch.monitor, "processes"), "heading"), self.remark,
                      self.table):
            self.append(child)

    def make_name_column(self) -> Gtk.ColumnViewColumn:
        def make_cell() -> Gtk.Widget:
            return column(short_label(), short_label(classes="caption dim-label"),
                          short_label(classes="caption monospace"))

        def fill_cell(cell: Gtk.Widget, process: Gpu.Process) -> None:
            name, owner, command = cell
            name.set_label(process.format("name") or "Unknown")
            owner.set_label(join(process.format("user") or process.format("uid"),
                                 f"{label_of(process, 'pid')} {process.pid}"))
            text = process.format("command")
            command.set_properties(label=text or "", visible=bool(text))
            command.set_tooltip_text(text)

        return make_column("name", "Process", make_cell, fill_cell, "command")

    def ask_for_commands(self) -> None:
        shown = self.show_commands.get_state()
        self.watch.monitor.readings = Gpu.Readings.COMMANDS if shown else Gpu.Readings(0)

    def update(self) -> None:
        complete = self.watch.monitor.processes_complete
        self.set_visible(complete is not None)
        self.table.set_visible(len(self.processes) > 0)

        if complete:
            remark = "" if len(self.processes) else "No process uses this card."
        else:
            remark = f"{HIDDEN} {UNCOUNTED}" if self.watch.load_is_summed else HIDDEN
        self.remark.set_properties(label=remark, visible=bool(remark))

        processes = self.watch.monitor.list_processes()
        for name, shown in self.columns.items():
            shown.set_visible(any(process.has(name) for process in processes))
        self.view.get_sorter().changed(Gtk.SorterChange.DIFFERENT)
