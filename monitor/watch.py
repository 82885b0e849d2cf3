"""One card's monitor. It reads what the widgets on screen show, and keeps the last minute."""

import time
from collections import defaultdict, deque
from typing import Callable, Iterable, NamedTuple, Optional

from gi.repository import GLib, Gpu, Gtk

SECONDS = 60

# A change of page brings a reading at once, whose rates cover too short a time to be graphed.
MIN_STEP = 0.4


class Point(NamedTuple):
    time: float
    value: Optional[float]
    text: Optional[str]


class View(NamedTuple):
    fields: frozenset[str]
    update: Callable[[], None]


class Watch:
    def __init__(self, card: Gpu.Card, live: bool) -> None:
        """The card of a snapshot is not live: it has one reading, or none."""
        self.card, self.live = card, live
        self.monitor = Gpu.Monitor.new(card)
        self.history: dict[str, deque[Point]] = defaultdict(
            lambda: deque(maxlen=int(SECONDS / MIN_STEP)))
        self.seen: set[str] = set()  # the readings that have had a value
        self.findings: list[Gpu.Finding] = []
        self.time = 0.0  # of the last reading
        self.throttled: Optional[tuple[float, int]] = None  # the last time that it was, and why

        self.views: dict[Gtk.Widget, View] = {}
        self.fields: frozenset[str] = frozenset()
        self.recorded: list[str] = []
        self.paused = False
        self.load_is_summed = False
        self.idle = 0

        self.monitor.connect("sampled", lambda _: self.take_reading())
        if not live:
            self.choose_fields(frozenset(info.get_name() for info in self.monitor.list()))
            self.monitor.sample()

    def feed(self, widget: Gtk.Widget, fields: Iterable[str], update: Callable[[], None]) -> None:
        """Has the fields read while the widget is on screen, and calls update after each time."""
        view = View(frozenset(fields), update)

        def show(_: Gtk.Widget) -> None:
            self.views[widget] = view
            self.queue_request()

        def hide(_: Gtk.Widget) -> None:
            del self.views[widget]
            self.queue_request()

        widget.connect("map", show)
        widget.connect("unmap", hide)

    def set_paused(self, paused: bool) -> None:
        self.paused = paused
        self.queue_request()

    def queue_request(self) -> None:
        """A change of page maps and unmaps many widgets, and should change the monitor once."""
        if not self.idle:
            self.idle = GLib.idle_add(self.request, priority=GLib.PRIORITY_HIGH_IDLE)

    def request(self) -> bool:
        self.idle = 0
        if self.paused or not self.views:
            self.monitor.stop()
        elif self.live:
            self.choose_fields(frozenset().union(*(view.fields for view in self.views.values())))
            self.monitor.start()
        self.update_views()
        return GLib.SOURCE_REMOVE

    def choose_fields(self, fields: frozenset[str]) -> None:
        if fields != self.fields:
            self.fields = fields
            self.monitor.fields = sorted(fields)
            self.recorded = [info.get_name() for info in self.monitor.list()
                             if info.get_name() in fields and info.get_unit()]

    def take_reading(self) -> None:
        self.time = time.monotonic()
        for name in self.recorded:
            self.record(name)
        self.findings = self.monitor.list_findings()
        if reasons := int(self.monitor.get_throttling()):
            self.throttled = self.time, reasons

        # A load that is added up from processes is a rate, which the first reading lacks.
        if self.is_read() and "utilization" in self.fields and "utilization" not in self.seen:
            self.load_is_summed = True
        self.update_views()

    def record(self, name: str) -> None:
        points, value = self.history[name], self.monitor.lookup(name)
        if value is not None:
            self.seen.add(name)
        if not points or self.time - points[-1].time >= MIN_STEP:
            points.append(Point(self.time, value, self.monitor.format(name)))

    def update_views(self) -> None:
        for view in list(self.views.values()):
            view.update()

    def is_read(self) -> bool:
        return bool(self.monitor.state == Gpu.MonitorState.ACTIVE and not self.monitor.resting)
