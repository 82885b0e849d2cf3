"""What leaves the window: a history as CSV, and a summary for the clipboard."""

from typing import Iterable

from computer import Computer
from sidebar import describe
from topics import list_kept_readings
from watch import Watch
from words import join


def make_csv(watches: Iterable[Watch]) -> str:
    fields = ["name", "state", "resting", "throttle-reasons", *list_kept_readings()]
    return "".join(watch.history.to_csv(fields, index == 0) for index, watch in enumerate(watches))


def make_summary(computer: Computer) -> str:
    lines = []
    for card in computer.cards:
        lines.append(join(*describe(card)))
        if card in computer.watches:
            lines += [f"  {finding.format('message')}"
                      for finding in computer.watches[card].findings]
    lines += [join(*describe(device)) for device in computer.registry]
    lines += [problem.format("message") or "" for problem in computer.list_problems()]
    return "\n".join(lines)
