"""The graphs that a card can have. It gets those whose reading its driver gives."""

from typing import NamedTuple, Optional


class Topic(NamedTuple):
    reading: str
    colour: str
    lines: tuple[str, ...] = ()  # other readings of the same unit
    limit: Optional[str] = None  # the reading that is the top of the graph
    card_limit: Optional[str] = None  # or the card's fact that is
    notes: tuple[str, ...] = ()  # readings that are only written

    def list_readings(self) -> list[str]:
        return [self.reading, *self.lines, *self.notes, *filter(None, [self.limit])]


MEMORY = Topic("memory-used", "green", ("system-memory-used",), limit="memory-total")
TOPICS = [
    Topic("utilization", "blue"),
    Topic("clock-hz", "teal", card_limit="max-clock-hz", notes=("memory-clock-hz",)),
    Topic("temperature", "red", ("hotspot-temperature", "memory-temperature"),
          card_limit="slowdown-temperature"),
    Topic("power", "orange", limit="power-limit"),
    MEMORY,
    Topic("video-utilization", "purple"),
    Topic("fan", "teal", notes=("fan-rpm",)),
]

# These cost the driver more, so they are read only while they are shown.
COSTLY_TOPICS = [
    Topic("sm-utilization", "blue", ("sm-occupancy",)),
    Topic("tensor-utilization", "purple"),
    Topic("memory-bandwidth-utilization", "green"),
    Topic("link-receive-rate", "brown", ("link-send-rate",)),
    Topic("direct-receive-rate", "brown", ("direct-send-rate",)),
]


def list_kept_readings() -> list[str]:
    return [name for topic in TOPICS + COSTLY_TOPICS for name in topic.list_readings()]
