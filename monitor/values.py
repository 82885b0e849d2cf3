"""A reading as text: the present one, the one that the user points at, or in a rest the last."""

from typing import Optional

from gi.repository import Gtk

from translation import _
from watch import Watch
from words import MISSING, label_of


class ValueLabel(Gtk.Label):
    """It hides the row that it is in until the reading has had a value."""

    def __init__(self, watch: Watch, name: str, limit: Optional[str] = None) -> None:
        super().__init__(css_classes=["numeric"], valign=Gtk.Align.START)
        self.watch, self.name, self.limit = watch, name, limit
        self.title = label_of(watch.monitor, name)

    def format(self, name: str) -> Optional[str]:
        watch = self.watch
        if watch.cursor is None:
            return watch.monitor.format(name)
        return watch.history.format(name, watch.timeline.list_values(name)[watch.cursor])

    def make_text(self) -> str:
        watch, value = self.watch, self.format(self.name)
        if value is None and watch.cursor is None and watch.monitor.resting:
            last = watch.history.format(self.name, watch.history.get_last_value(self.name))
            return _("was {value}").format(value=last) if last else MISSING
        if value is not None and self.limit and (limit := self.format(self.limit)):
            return _("{value} of {limit}").format(value=value, limit=limit)
        return value or MISSING

    def update(self) -> None:
        watch = self.watch
        self.set_label(self.make_text())
        old = watch.cursor is not None or watch.monitor.resting
        (self.add_css_class if old else self.remove_css_class)("old")
        self.get_parent().set_visible(watch.has_had(self.name))

    def describe(self) -> Optional[str]:
        """For a screen reader."""
        return f"{self.title} {self.get_label()}" if self.get_parent().get_visible() else None
