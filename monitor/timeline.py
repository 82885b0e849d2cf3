"""A history's last minute, ten minutes or hour, as the columns that each of its graphs draws."""

import math
from functools import cached_property
from itertools import groupby
from typing import Iterable

from gi.repository import Gpu

LONGEST_SPAN = 3600
MOST_STEPS = 120

Run = tuple[int, int]  # the first column, and the last


def find_runs(marks: Iterable[object]) -> list[Run]:
    runs, column = [], 0
    for marked, group in groupby(marks, bool):
        count = len(list(group))
        if marked:
            runs.append((column, column + count - 1))
        column += count
    return runs


class Timeline:
    """It ends with the last reading. Each part is worked out when it is first asked for."""

    def __init__(self, history: Gpu.History, span: int) -> None:
        self.history, self.span = history, span
        self.step = max(span / MOST_STEPS, 1)
        self.columns = round(span / self.step) + 1
        self.last_time = history.get_last_time("state")
        if math.isnan(self.last_time):
            self.last_time = history.get_now()

        # A reading stays in its column, or the graph would flicker as it moves.
        self.end = (self.last_time + 0.5 if self.step == 1
                    else math.ceil(self.last_time / self.step) * self.step)
        self.start = self.end - self.columns * self.step

    def get_time(self, column: int) -> float:
        return float(min(self.start + (column + 0.5) * self.step, self.last_time))

    def list_values(self, name: str) -> list[float]:
        """Of several readings in a column, a clock's dip matters, and any other's peak."""
        reduce = self.history.list_lows if name.endswith("clock-hz") else self.history.list_highs
        return list(reduce(name, self.start, self.end, self.columns))

    @cached_property
    def throttling(self) -> list[int]:
        return list(self.history.list_throttling(self.start, self.end, self.columns))

    @cached_property
    def throttled_runs(self) -> list[Run]:
        return find_runs(self.throttling)

    @cached_property
    def sleeping_runs(self) -> list[Run]:
        """Where the card was left alone, asleep or so that it could fall asleep."""
        suspended = int(Gpu.MonitorState.SUSPENDED)
        return find_runs(state == suspended or resting == 1 for state, resting
                         in zip(self.list_values("state"), self.list_values("resting")))

    @cached_property
    def events(self) -> list[tuple[int, Gpu.Event]]:
        """Each with its column."""
        return [(math.ceil((time - self.start) / self.step) - 1, event) for time, event
                in zip(self.history.list_event_times(), self.history.list_events())
                if time > self.start]
