"""A reading's tile: its value, those that go with it, and their history."""

import math
from typing import Optional

from gi.repository import Gtk

from plot import Plot
from topics import Topic
from translation import _
from values import ValueLabel
from watch import Watch
from widgets import add_key, column, label, paragraph, row, set_name
from words import format_duration, label_of

KEYS = ["dashed", "dotted"]  # like the second line and the third


class Axis(Gtk.CenterBox):
    def __init__(self) -> None:
        super().__init__(css_classes=["axis", "dim-label", "numeric"])
        self.set_direction(Gtk.TextDirection.LTR)  # as the plot above it
        self.set_start_widget(label())
        self.set_center_widget(label())
        self.set_end_widget(label(_("now")))
        self.span = 0

    def set_span(self, span: int) -> None:
        if span != self.span:
            self.span = span
            for tick, age in (self.get_start_widget(), span), (self.get_center_widget(), span / 2):
                tick.set_label(_("{time} ago").format(time=format_duration(age)))


class Graph(Gtk.FlowBoxChild):
    def __init__(self, watch: Watch, topic: Topic) -> None:
        super().__init__()
        self.watch, self.topic = watch, topic
        info = watch.monitor.find_info(topic.reading)
        self.usual_top = 100 if info.get_unit() in ("%", "°C") else None

        self.values = {topic.reading: ValueLabel(watch, topic.reading, topic.limit)}
        text = column(row(paragraph(info.get_label(), "heading"), self.values[topic.reading],
                          spacing=6), classes="tile-text", spacing=2,
                      tooltip_text=info.get_tooltip())
        for name, key in [*zip(topic.lines, KEYS), *((name, "") for name in topic.notes)]:
            self.values[name] = ValueLabel(watch, name)
            text.append(row(row(classes=f"{key} {topic.colour}", valign=Gtk.Align.CENTER,
                                visible=bool(key) and watch.live),
                            paragraph(label_of(watch.monitor, name)), self.values[name],
                            classes="caption secondary", spacing=6))

        self.plot = Plot(watch, [topic.reading, *topic.lines], topic.colour, vexpand=True,
                         content_height=72)
        self.axis = Axis()
        self.set_child(column(text, self.plot, self.axis, classes="card", width_request=272,
                              overflow=Gtk.Overflow.HIDDEN))
        if watch.live:
            self.follow_pointer_and_keys()
        else:
            self.plot.set_properties(content_height=6, valign=Gtk.Align.END)
            self.axis.set_visible(False)

    def follow_pointer_and_keys(self) -> None:
        def point(controller: Gtk.EventController, x: float, y: float) -> None:
            self.move_cursor(round(x / self.plot.get_width() * self.get_last_column()))

        def step(columns: int) -> None:
            cursor = self.watch.cursor
            self.move_cursor((self.get_last_column() if cursor is None else cursor) + columns)

        pointer, focus = Gtk.EventControllerMotion(), Gtk.EventControllerFocus()
        pointer.connect("motion", point)
        for controller in pointer, focus:
            controller.connect("leave", lambda controller: self.watch.point_at(None))
        self.plot.add_controller(pointer)
        self.add_controller(focus)
        add_key(self, "<Shift>Left", lambda: step(-1))
        add_key(self, "<Shift>Right", lambda: step(+1))
        add_key(self, "Escape", lambda: self.watch.point_at(None))

    def get_last_column(self) -> int:
        return self.watch.timeline.columns - 1

    def move_cursor(self, column: int) -> None:
        self.watch.point_at(max(column, 0) if column <= self.get_last_column() else None)

    def find_limit(self) -> Optional[float]:
        watch, topic = self.watch, self.topic
        if topic.limit is None:
            fact = watch.card.lookup(topic.card_limit) if topic.card_limit else None
            return fact or self.usual_top
        last = watch.history.get_last_value(topic.limit)
        return None if math.isnan(last) else float(last)

    def update(self) -> None:
        for value in self.values.values():
            value.update()
        set_name(self, *(value.describe() for value in self.values.values()))
        self.axis.set_span(self.watch.timeline.span)
        self.plot.limit = self.find_limit()
        self.plot.queue_draw()
