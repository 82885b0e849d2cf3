"""One card's monitor and history. The basic readings go on whatever is on screen."""

import math
from typing import Callable, NamedTuple, Optional

from gi.repository import Gio, GLib, Gpu, Gtk

from timeline import LONGEST_SPAN, Timeline
from topics import list_kept_readings
from words import is_instance

ALWAYS = Gpu.Readings.BASIC | Gpu.Readings.EVENTS

# An instance's other readings are its card's, and are on that page.
INSTANCE_FIELDS = ["memory-used", "memory-total"]
SHOWN_INSTANCE_FIELDS = [*INSTANCE_FIELDS, "findings", "processes", "processes-complete"]


class View(NamedTuple):
    readings: Gpu.Readings
    update: Callable[[], None]


class Watch:
    def __init__(self, card: Gpu.Card, live: bool, settings: Gio.Settings) -> None:
        """The card of a snapshot is not live: it has one reading, or none."""
        self.card, self.live, self.settings = card, live, settings
        self.monitor = Gpu.Monitor.new(card)
        self.history = Gpu.History.new(self.monitor, list_kept_readings(), LONGEST_SPAN)
        self.timeline = Timeline(self.history, settings.get_int("span"))
        self.findings: list[Gpu.Finding] = []
        self.cursor: Optional[int] = None  # the column of the timeline that the user points at

        self.views: dict[Gtk.Widget, View] = {}
        self.hidden = True
        self.load_is_summed: Optional[bool] = None  # from processes; None until it is read
        self.idle = self.on_sampled = 0

        if live:
            self.on_settings = settings.connect("changed", self.follow_settings)
            for signal in ("notify::state", "notify::resting"):
                self.monitor.connect(signal, lambda *args: self.learn_of_load())
            self.request()
            self.monitor.start()
        else:
            self.monitor.fields = [info.get_name() for info in self.monitor.list()]
            self.monitor.sample()
            self.take_reading()

    def stop(self) -> None:
        if self.monitor.running:
            self.settings.disconnect(self.on_settings)
            self.monitor.stop()

    def feed(self, widget: Gtk.Widget, readings: Gpu.Readings, update: Callable[[], None]) -> None:
        """While the widget is on screen, has these read too, and calls update after each time."""
        def show(widget: Gtk.Widget) -> None:
            self.views[widget] = View(readings, update)
            self.queue_request()

        def hide(widget: Gtk.Widget) -> None:
            del self.views[widget]
            self.queue_request()

        widget.connect("map", show)
        widget.connect("unmap", hide)

    def set_hidden(self, hidden: bool) -> None:
        self.hidden = hidden
        self.queue_request()

    def follow_settings(self, settings: Gio.Settings, key: str) -> None:
        if key in ("span", "show-commands"):
            self.cursor = None
            self.queue_request()

    def learn_of_load(self) -> None:
        """The first reading leaves the processes out, to see whether the load needs them."""
        if self.load_is_summed is None and self.is_read():
            self.load_is_summed = not self.monitor.has("utilization")
            self.queue_request()

    def queue_request(self) -> None:
        """A change of page maps and unmaps many widgets, and should change the monitor once."""
        if not self.idle:
            self.idle = GLib.idle_add(self.request, priority=GLib.PRIORITY_HIGH_IDLE)

    def request(self) -> bool:
        self.idle = 0
        shown = bool(self.views) and not self.hidden
        if self.live:
            self.choose_readings(shown)

        # The history is kept in C, so a card that nobody looks at runs no Python.
        if shown and not self.on_sampled:
            self.on_sampled = self.monitor.connect("sampled", lambda monitor: self.take_reading())
        elif self.on_sampled and not shown:
            self.monitor.disconnect(self.on_sampled)
            self.on_sampled = 0
        if shown:
            self.update_views()
        return GLib.SOURCE_REMOVE

    def choose_readings(self, shown: bool) -> None:
        readings = ALWAYS | Gpu.Readings.PROCESSES if self.load_is_summed else ALWAYS
        if shown:
            readings |= Gpu.Readings.HEALTH  # for the findings
            for view in self.views.values():
                readings |= view.readings
        if self.load_is_summed is None:
            readings &= ~Gpu.Readings.PROCESSES
        if not self.settings.get_boolean("show-commands"):
            readings &= ~Gpu.Readings.COMMANDS
        self.monitor.readings = readings
        if is_instance(self.card):
            self.monitor.fields = SHOWN_INSTANCE_FIELDS if shown else INSTANCE_FIELDS

    def take_reading(self) -> None:
        self.findings = self.monitor.list_findings()
        self.update_views()

    def point_at(self, column: Optional[int]) -> None:
        if column != self.cursor:
            self.cursor = column
            self.update_views()

    def update_views(self) -> None:
        self.timeline = Timeline(self.history, self.settings.get_int("span"))
        for view in list(self.views.values()):
            view.update()

    def has_had(self, name: str) -> bool:
        return not math.isnan(self.history.get_last_time(name))

    def is_read(self) -> bool:
        return bool(self.monitor.state == Gpu.MonitorState.ACTIVE and not self.monitor.resting)
