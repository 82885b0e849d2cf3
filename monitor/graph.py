"""The last minute of one reading."""

import time
from collections import deque
from typing import Any, Optional

from gi.repository import Gpu, Gtk

SECONDS = 60


class Graph(Gtk.Box):
    def __init__(self, title: str, reading: str, limit: Optional[str], colour: str) -> None:
        """The top of the graph is the reading named by limit, or else 100."""
        super().__init__(orientation=Gtk.Orientation.VERTICAL, css_classes=["card"],
                         overflow=Gtk.Overflow.HIDDEN)
        self.reading, self.limit = reading, limit
        self.points: deque[tuple[float, Optional[float]]] = deque(maxlen=2 * SECONDS)
        self.top = 100.0

        heading = Gtk.Box(margin_top=10, margin_start=12, margin_end=12, spacing=12)
        heading.append(Gtk.Label(label=title, css_classes=["heading"], hexpand=True, xalign=0))
        self.value = Gtk.Label(css_classes=["numeric"])
        heading.append(self.value)
        self.append(heading)

        self.area = Gtk.DrawingArea(content_width=260, content_height=84, css_classes=[colour])
        self.area.set_draw_func(self.draw)
        self.append(self.area)

    def add(self, monitor: Gpu.Monitor) -> bool:
        """Takes the monitor's reading. Returns whether there is one."""
        value = monitor.query(self.reading) if monitor.has(self.reading) else None
        self.points.append((time.monotonic(), value))

        text = monitor.format(self.reading) or ""
        if self.limit is not None and monitor.has(self.limit):
            self.top = monitor.query(self.limit) or 1
            text += f" of {monitor.format(self.limit)}"
        self.value.set_label(text)
        self.area.queue_draw()
        return value is not None

    def stretches(self) -> list[list[tuple[float, float]]]:
        """The points as (age, value), split wherever nothing was read."""
        found: list[list[tuple[float, float]]] = [[]]
        for moment, value in self.points:
            age = self.points[-1][0] - moment
            if value is None or (found[-1] and found[-1][-1][0] - age > 3):
                found.append([])
            if value is not None and age <= SECONDS + 1:
                found[-1].append((age, value))
        return [stretch for stretch in found if stretch]

    def draw(self, area: Gtk.DrawingArea, context: Any, width: int, height: int) -> None:
        colour = area.get_style_context().get_color()
        stretches = self.stretches()
        top = max([self.top] + [value for stretch in stretches for _, value in stretch])
        for stretch in stretches:
            for age, value in stretch:
                context.line_to(width * (1 - age / SECONDS),
                                height - 1 - (height - 8) * value / top)
            context.set_source_rgb(colour.red, colour.green, colour.blue)
            context.stroke_preserve()
            for age, _ in (stretch[-1], stretch[0]):
                context.line_to(width * (1 - age / SECONDS), height)
            context.set_source_rgba(colour.red, colour.green, colour.blue, 0.18)
            context.fill()
