"""A reading's tile: its value, those that go with it, and their last minute."""

from typing import NamedTuple, Optional

from gi.repository import Gtk

from plot import Plot
from watch import Watch
from widgets import column, label, row, short_label
from words import label_of, value_of

KEYS = ["╌╌", "┈┈"]  # like the dashes of the second line and the third


class Topic(NamedTuple):
    reading: str
    colour: str
    lines: tuple[str, ...] = ()  # other readings of the same unit
    limit: Optional[str] = None  # the reading that is the top of the graph
    card_limit: Optional[str] = None  # or the card's fact that is
    notes: tuple[str, ...] = ()  # readings that are only written

    def list_fields(self) -> list[str]:
        return [self.reading, *self.lines, *self.notes, *filter(None, [self.limit])]


TOPICS = [
    Topic("utilization", "blue"),
    Topic("memory-used", "green", ("system-memory-used",), limit="memory-total"),
    Topic("power", "orange", limit="power-limit"),
    Topic("temperature", "red", ("hotspot-temperature", "memory-temperature"),
          card_limit="slowdown-temperature"),
    Topic("sm-utilization", "blue", ("sm-occupancy",)),
    Topic("tensor-utilization", "purple"),
    Topic("video-utilization", "purple"),
    Topic("clock-hz", "teal", card_limit="max-clock-hz", notes=("memory-clock-hz",)),
    Topic("memory-bandwidth-utilization", "green"),
    Topic("fan", "teal", notes=("fan-rpm",)),
    Topic("link-receive-rate", "brown", ("link-send-rate",)),
    Topic("direct-receive-rate", "brown", ("direct-send-rate",)),
]


class Graph(Gtk.FlowBoxChild):
    def __init__(self, watch: Watch, topic: Topic) -> None:
        super().__init__(focusable=False, visible=False)
        self.watch, self.topic = watch, topic
        info = watch.monitor.find_info(topic.reading)
        self.usual_top = 100 if info.get_unit() in ("%", "°C") else None

        self.value = label(classes="numeric")
        text = column(row(short_label(info.get_label(), "heading"), self.value, spacing=6),
                      classes="tile-text", spacing=2, tooltip_text=info.get_description())
        self.others: dict[str, Gtk.Label] = {}
        for name, key in [*zip(topic.lines, KEYS), *((name, "") for name in topic.notes)]:
            self.others[name] = label(classes="numeric dim-label")
            text.append(row(label(key, topic.colour, visible=bool(key) and watch.live),
                            short_label(label_of(watch.monitor, name), "dim-label"),
                            self.others[name], classes="caption", spacing=6))

        self.plot = Plot(watch, [topic.reading, *topic.lines], topic.colour, vexpand=True)
        if not watch.live:
            self.plot.set_properties(content_height=6, valign=Gtk.Align.END)
        self.set_child(column(text, self.plot, classes="card", overflow=Gtk.Overflow.HIDDEN,
                              width_request=264))

    def set_roomy(self, roomy: bool) -> None:
        if self.watch.live:
            self.plot.set_content_height(110 if roomy else 60)

    def update(self) -> None:
        watch, topic = self.watch, self.topic
        self.set_visible(topic.reading in watch.seen)
        if not self.get_visible():
            return

        self.value.set_label(value_of(watch.monitor, topic.reading, topic.limit))
        for name, value in self.others.items():
            value.get_parent().set_visible(name in watch.seen)
            value.set_label(value_of(watch.monitor, name))

        if topic.limit is not None:
            # The scale stays while the card is not read.
            if watch.monitor.has(topic.limit) or topic.limit not in watch.seen:
                self.plot.limit = watch.monitor.lookup(topic.limit)
        else:
            fact = topic.card_limit and watch.card.lookup(topic.card_limit)
            self.plot.limit = fact or self.usual_top
        self.plot.queue_draw()
