"""A card's processes. Each stays one object from tick to tick, so the selection stays with it."""

from gi.repository import Gpu, Gtk, Pango

COLUMNS = {"name": "Process", "pid": "PID", "utilization": "Load", "memory-used": "Memory"}


def compare(first: Gpu.Process, second: Gpu.Process, name: str) -> int:
    a, b = ((p.has(name), p.query(name) if p.has(name) else 0) for p in (first, second))
    return int(a > b) - int(a < b)


def make_column(name: str, title: str) -> Gtk.ColumnViewColumn:
    def set_up(_: Gtk.ListItemFactory, cell: Gtk.ListItem) -> None:
        cell.set_child(Gtk.Label(xalign=0, css_classes=["numeric"], ellipsize=(
            Pango.EllipsizeMode.END if name == "name" else Pango.EllipsizeMode.NONE)))

    def bind(_: Gtk.ListItemFactory, cell: Gtk.ListItem) -> None:
        process, label = cell.get_item(), cell.get_child()
        cell.handler = process.connect(f"notify::{name}",
                                       lambda *_: label.set_label(process.format(name) or "–"))
        label.set_label(process.format(name) or "–")

    factory = Gtk.SignalListItemFactory()
    factory.connect("setup", set_up)
    factory.connect("bind", bind)
    factory.connect("unbind", lambda _, cell: cell.get_item().disconnect(cell.handler))
    return Gtk.ColumnViewColumn(title=title, factory=factory, expand=name == "name",
                                sorter=Gtk.CustomSorter.new(compare, name))


class ProcessList(Gtk.ScrolledWindow):
    def __init__(self, monitor: Gpu.Monitor) -> None:
        super().__init__(propagate_natural_height=True, max_content_height=360,
                         hscrollbar_policy=Gtk.PolicyType.NEVER, overflow=Gtk.Overflow.HIDDEN,
                         css_classes=["card"])
        self.view = Gtk.ColumnView(reorderable=False)
        for name, title in COLUMNS.items():
            self.view.append_column(make_column(name, title))
        self.view.sort_by_column(self.view.get_columns()[-1], Gtk.SortType.DESCENDING)

        rows = Gtk.SortListModel(model=monitor.processes, sorter=self.view.get_sorter())
        self.view.set_model(Gtk.SingleSelection(model=rows, autoselect=False, can_unselect=True))
        self.set_child(self.view)
        monitor.connect("sampled",
                        lambda _: self.view.get_sorter().changed(Gtk.SorterChange.DIFFERENT))
