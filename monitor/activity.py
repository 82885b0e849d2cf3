"""What a card is doing: its notices, a graph for each reading that it has, and its processes."""

from typing import Optional

from gi.repository import Adw, Gio

from graph import TOPICS, Graph
from notices import Notice, NoticeList, list_notices
from process_list import ProcessList
from watch import Watch
from widgets import grid, scrolling_page, status_page
from words import is_instance

FIELDS = ["findings", "throttle-reasons", "processes", "processes-complete",
          *(name for topic in TOPICS for name in topic.list_fields())]
INSTANCE_FIELDS = [name for name in FIELDS
                   if name.startswith(("findings", "processes", "memory-used", "memory-total"))]


class Activity(Adw.Bin):
    def __init__(self, watch: Watch, show_commands: Gio.Action) -> None:
        super().__init__()
        self.watch = watch
        self.notices = NoticeList()
        self.graphs = {topic.reading: Graph(watch, topic) for topic in TOPICS}
        self.grid = grid()
        for graph in self.graphs.values():
            self.grid.append(graph)
        self.processes = ProcessList(watch, show_commands)
        self.page = scrolling_page(self.notices, self.grid, self.processes)

        self.only_notice: Optional[Notice] = None
        self.set_child(self.page)
        # An instance's other readings are its card's, and are on that page.
        watch.feed(self, INSTANCE_FIELDS if is_instance(watch.card) else FIELDS, self.update)

    def update(self) -> None:
        for graph in self.graphs.values():
            graph.update()
        shown = sum(graph.get_visible() for graph in self.graphs.values())
        self.grid.set_visible(shown > 0)
        self.grid.set_max_children_per_line(2 if shown == 4 else min(max(shown, 2), 4))
        for graph in self.graphs.values():
            graph.set_roomy(shown <= 6)
        self.processes.update()

        notices = list_notices(self.watch)
        self.notices.set_notices(notices)
        only = notices[0] if notices and not shown and not self.watch.is_read() else None
        if only != self.only_notice:
            self.only_notice = only
            self.set_child(status_page(only.icon, only.title, only.text) if only else self.page)
