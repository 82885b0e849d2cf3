"""Draws the history of some readings of one unit. Where nothing was read, no line is drawn."""

import math
from typing import Any, Optional, Sequence

import cairo
from gi.repository import Gtk

from compat import get_colour
from timeline import Run, find_runs
from watch import Watch

DASHES: list[list[float]] = [[], [5, 3], [1.5, 2.5]]  # for each line, in order
MARGIN = 6  # above the limit, with the marks of throttling in it
SMALL = 40  # a lower plot has no grid

# GNOME's palette, in shades that can be seen on light and on dark.
THROTTLED, EVENT, GREY = (0.90, 0.65, 0.04), (0.88, 0.11, 0.14), (0.5, 0.5, 0.5)

Colour = tuple[float, float, float]


class Canvas:
    def __init__(self, context: Any, width: int, height: int, columns: int) -> None:
        self.context, self.width, self.height = context, width, height
        self.step = width / (columns - 1)

    def fill(self, colour: Colour, alpha: float, *rectangle: float) -> None:
        self.context.set_source_rgba(*colour, alpha)
        self.context.rectangle(*rectangle)
        self.context.fill()

    def shade(self, runs: list[Run], colour: Colour, alpha: float, height: float) -> None:
        for first, last in runs:
            self.fill(colour, alpha, round((first - 0.5) * self.step), 0,
                      max(round((last - first + 1) * self.step), 2), height)

    def rule(self, column: float, colour: Colour, alpha: float, width: int = 1) -> None:
        x = min(round(column * self.step), self.width - width)
        self.fill(colour, alpha, x, 0, width, self.height)

    def outline(self, values: list[float], top: float, closed: bool) -> None:
        context, scale = self.context, (self.height - 1 - MARGIN) / top
        for first, last in find_runs(not math.isnan(value) for value in values):
            left = (first - 0.5) * self.step  # so that a single reading shows too
            context.move_to(left, self.height - 1 - values[first] * scale)
            for column in range(first, last + 1):
                context.line_to(column * self.step, self.height - 1 - values[column] * scale)
            if closed:
                context.line_to(last * self.step, self.height)
                context.line_to(left, self.height)

    def fill_below(self, values: list[float], top: float, colour: Colour) -> None:
        """It replaces the shading, with which it would mix to a muddy colour."""
        self.outline(values, top, closed=True)
        self.context.set_source_rgba(*colour, 0.18)
        self.context.set_operator(cairo.OPERATOR_SOURCE)
        self.context.fill()
        self.context.set_operator(cairo.OPERATOR_OVER)

    def trace(self, values: list[float], top: float, colour: Colour, dashes: list[float]) -> None:
        self.outline(values, top, closed=False)
        self.context.set_source_rgba(*colour, 1)
        self.context.set_line_join(cairo.LINE_JOIN_ROUND)
        self.context.set_dash(dashes)
        self.context.set_line_width(1.25 if dashes else 1.75)
        self.context.stroke()


class Plot(Gtk.DrawingArea):
    def __init__(self, watch: Watch, names: Sequence[str], colour: str, **properties: Any) -> None:
        super().__init__(accessible_role=Gtk.AccessibleRole.PRESENTATION, **properties)
        self.add_css_class(colour)
        self.watch, self.names = watch, names
        self.limit: Optional[float] = 100
        self.set_draw_func(self.draw)

    def draw(self, area: Gtk.DrawingArea, context: Any, width: int, height: int) -> None:
        own = get_colour(self)
        canvas = Canvas(context, width, height, self.watch.timeline.columns)
        (self.draw_history if self.watch.live else self.draw_bar)(
            canvas, (own.red, own.green, own.blue))

    def draw_bar(self, canvas: Canvas, colour: Colour) -> None:
        """A snapshot has no past, so its one value is a bar, if it has a limit to be a part of."""
        value = self.watch.monitor.lookup(self.names[0])
        if value is not None and self.limit:
            canvas.fill(colour, 0.15, 0, 0, canvas.width, canvas.height)
            canvas.fill(colour, 1, 0, 0, canvas.width * value / self.limit, canvas.height)

    def draw_history(self, canvas: Canvas, colour: Colour) -> None:
        timeline, roomy = self.watch.timeline, canvas.height > SMALL
        lines = [timeline.list_values(name) for name in self.names]
        peak = max((value for line in lines for value in line if not math.isnan(value)), default=0)
        top = max(peak, self.limit or 1.15 * peak) or 1

        if roomy:
            canvas.shade(timeline.sleeping_runs, GREY, 0.12, canvas.height)
            canvas.shade(timeline.throttled_runs, THROTTLED, 0.13, canvas.height)
        canvas.fill_below(lines[0], top, colour)
        if roomy:
            canvas.rule((timeline.columns - 1) / 2, GREY, 0.18)
        if roomy and self.limit:
            y = canvas.height - 1 - (canvas.height - 1 - MARGIN) * self.limit / top
            canvas.fill(colour, 0.22, 0, round(y), canvas.width, 1)
        for line, dashes in zip(lines, DASHES):
            canvas.trace(line, top, colour, dashes)

        canvas.shade(timeline.throttled_runs, THROTTLED, 1, 3)
        for column, event in timeline.events:
            canvas.rule(column, EVENT, 1, 2)
        if roomy and self.watch.cursor is not None:
            canvas.rule(self.watch.cursor, GREY, 1)
