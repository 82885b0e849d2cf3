"""Draws the last minute of some readings of one unit. Where nothing was read, nothing is drawn."""

from typing import Any, Optional, Sequence

from gi.repository import Gtk

from compat import get_colour
from watch import SECONDS, Watch
from words import label_of

MAX_STEP = 2.5  # seconds; points that are further apart are not joined
DASHES: list[list[float]] = [[], [5, 3], [1.5, 2.5]]  # for each line, in order
MARGIN = 4

Stretch = list[tuple[float, float]]


class Plot(Gtk.DrawingArea):
    def __init__(self, watch: Watch, names: Sequence[str], colour: str, **properties: Any) -> None:
        super().__init__(has_tooltip=watch.live, **properties)
        self.add_css_class(colour)
        self.watch, self.names = watch, names
        self.limit: Optional[float] = 100
        self.set_draw_func(self.draw)

    def stretches(self, name: str) -> list[Stretch]:
        """The points as (age, value), split wherever nothing was read."""
        found: list[Stretch] = [[]]
        for moment, value, _ in self.watch.history[name]:
            age = self.watch.time - moment
            if value is None or (found[-1] and found[-1][-1][0] - age > MAX_STEP):
                found.append([])
            if value is not None and age <= SECONDS + MAX_STEP:
                found[-1].append((age, value))
        return [stretch for stretch in found if stretch]

    def draw(self, _: Gtk.DrawingArea, context: Any, width: int, height: int) -> None:
        lines = [self.stretches(name) for name in self.names]
        peak = max((value for line in lines for part in line for _, value in part), default=0)
        top = max(peak, self.limit or 1.15 * peak) or 1
        colour = get_colour(self)

        def paint(alpha: float) -> None:
            context.set_source_rgba(colour.red, colour.green, colour.blue, alpha)

        def place(age: float, value: float) -> tuple[float, float]:
            return width * (1 - age / SECONDS), height - 1 - (height - 1 - MARGIN) * value / top

        if not self.watch.live:
            # A snapshot has no past, so its one value is a bar, if it has a limit to be a part of.
            value = self.watch.monitor.lookup(self.names[0])
            if value is not None and self.limit:
                paint(0.15)
                context.paint()
                paint(1)
                context.rectangle(0, 0, width * value / self.limit, height)
                context.fill()
            return

        if self.limit and height > 8 * MARGIN:
            paint(0.22)
            context.rectangle(0, round(place(0, self.limit)[1]), width, 1)
            context.fill()

        context.set_line_join(1)  # round
        for line, dashes in zip(lines, DASHES):
            context.set_dash(dashes)
            context.set_line_width(1.25 if dashes else 1.75)
            for stretch in line:
                points = [place(*point) for point in stretch]
                if len(points) == 1:
                    points.insert(0, (points[0][0] - 2, points[0][1]))
                for point in points:
                    context.line_to(*point)
                paint(1)
                context.stroke_preserve()
                if not dashes:
                    context.line_to(points[-1][0], height)
                    context.line_to(points[0][0], height)
                    paint(0.18)
                    context.fill()
                context.new_path()

    def describe(self, age: float) -> str:
        """What was read so many seconds before the last reading."""
        lines = []
        for name in self.names:
            near = [(abs(self.watch.time - age - point.time), point.text or "")
                    for point in self.watch.history[name]]
            distance, text = min(near, default=(0, ""))
            if text and distance <= MAX_STEP / 2:
                lines.append(f"{label_of(self.watch.monitor, name)}: {text}")
        return "\n".join([f"{age:.0f} s ago", *(lines or ["No reading"])])

    def do_query_tooltip(self, x: int, y: int, by_keyboard: bool, tooltip: Gtk.Tooltip) -> bool:
        tooltip.set_text(self.describe(SECONDS * (1 - x / self.get_width())))
        return not by_keyboard
