"""What a card is doing: its notices, a graph for each reading that it has, and its processes."""

from typing import Optional

from gi.repository import Adw, Gpu, Gtk

import process_list
from graph import Graph
from history_bar import HistoryBar, describe_history
from notice_list import NoticeList
from notices import Notice, list_notices
from topics import COSTLY_TOPICS, MEMORY, TOPICS, Topic
from translation import _
from watch import Watch
from widgets import column, grid, label, paragraph, scrolling_page, status_page
from words import is_instance

READINGS = process_list.READINGS | Gpu.Readings.TRAFFIC | Gpu.Readings.PROFILE

# For a number of graphs, the most in a line that leaves no line nearly empty.
COLUMNS = {1: 2, 2: 2, 3: 3, 4: 2, 5: 3, 6: 3}


class Graphs(Gtk.Box):
    """Those of the topics whose reading the card has had, under a heading."""

    def __init__(self, watch: Watch, topics: list[Topic], heading: Gtk.Widget) -> None:
        super().__init__(orientation=Gtk.Orientation.VERTICAL, spacing=6, visible=False)
        self.watch, self.topics, self.grid = watch, topics, grid(_("Graphs"))
        self.graphs: dict[str, Graph] = {}
        self.append(heading)
        self.append(self.grid)

    def update(self) -> None:
        topics = [topic for topic in self.topics if self.watch.has_had(topic.reading)]
        for index, topic in enumerate(topics):
            if topic.reading not in self.graphs:
                self.graphs[topic.reading] = Graph(self.watch, topic)
                self.grid.insert(self.graphs[topic.reading], index)
                self.grid.set_max_children_per_line(COLUMNS.get(len(topics), 4))
                self.set_visible(True)
            self.graphs[topic.reading].update()


class Activity(Adw.Bin):
    def __init__(self, watch: Watch) -> None:
        super().__init__()
        self.watch = watch
        self.notices, self.bar = NoticeList(), HistoryBar(watch.live)
        self.history = Graphs(watch, [MEMORY] if is_instance(watch.card) else TOPICS, self.bar)
        self.processes = process_list.ProcessList(watch.settings)
        self.processes.watches = [watch]
        self.costly = Graphs(watch, COSTLY_TOPICS, column(
            label(_("In Depth"), "heading"),
            paragraph(_("Recorded only while this page is shown"), "caption dim-label"),
            visible=watch.live))
        self.page = scrolling_page(self.notices, self.history, self.processes, self.costly)

        self.only_notice: Optional[Notice] = None
        self.set_child(self.page)
        watch.feed(self, READINGS, self.update)

    def update(self) -> None:
        self.history.update()
        self.processes.update()
        self.costly.update()
        self.bar.set_caption("" if is_instance(self.watch.card) else describe_history(self.watch))

        notices = list_notices(self.watch)
        self.notices.set_notices(notices)
        blank = not self.history.graphs and not self.watch.is_read()
        only = notices[0] if notices and blank else None
        if only != self.only_notice:
            self.only_notice = only
            self.set_child(status_page(only.icon, only.title, only.text) if only else self.page)
