"""The heading of the graphs: what the marks on them mean, and how much time they cover."""

from typing import Optional

from gi.repository import Gpu, Gtk

from notices import tell_throttling
from timeline import LONGEST_SPAN, Timeline
from translation import _
from watch import Watch
from widgets import label, row, set_name, short_label
from words import format_duration, format_time, join, label_of


def describe_moment(watch: Watch, column: int) -> str:
    timeline = watch.timeline
    reasons, state = timeline.throttling[column], timeline.list_values("state")[column]
    resting = timeline.list_values("resting")[column] == 1
    return join(
        format_time(timeline.get_time(column)),
        _("Throttled: {reasons}").format(reasons=Gpu.enum_to_label(Gpu.ThrottleReasons, reasons))
        if reasons else None,
        label_of(watch.monitor, "resting") if resting else None,
        None if state == Gpu.MonitorState.ACTIVE
        else watch.history.format("state", state) or _("No Reading"),
        *(event.format_label("kind") for where, event in timeline.events if where == column))


def describe_marks(timelines: list[Timeline]) -> str:
    return join(
        _("Yellow: throttling") if any(each.throttled_runs for each in timelines) else None,
        _("Red: event") if any(each.events for each in timelines) else None,
        _("Grey: rest or sleep") if any(each.sleeping_runs for each in timelines) else None)


def describe_no_throttling(watch: Watch) -> Optional[str]:
    if watch.timeline.throttled_runs:
        return None
    if not watch.has_had("throttle-reasons"):
        return _("The driver does not report throttling")
    if tell_throttling(watch):
        return _("It throttled earlier than this")
    return _("No throttling was seen")


def describe_history(watch: Watch) -> str:
    if watch.cursor is not None:
        return describe_moment(watch, watch.cursor)
    return join(describe_no_throttling(watch), describe_marks([watch.timeline]))


class HistoryBar(Gtk.Box):
    def __init__(self, live: bool) -> None:
        super().__init__(orientation=Gtk.Orientation.VERTICAL, visible=live)
        spans = row(classes="linked")
        for span, name in [(60, _("Show the Last Minute")), (600, _("Show the Last Ten Minutes")),
                           (LONGEST_SPAN, _("Show the Last Hour"))]:
            button = Gtk.ToggleButton(label=format_duration(span), tooltip_text=name)
            button.set_detailed_action_name(f"win.span({span})")
            spans.append(button)
        export = Gtk.Button(icon_name="document-save-symbolic", tooltip_text=_("Export History"),
                            action_name="win.export", has_frame=False)
        set_name(export, export.get_tooltip_text())
        self.caption = short_label(classes="caption dim-label numeric")
        self.append(row(label(_("History"), "heading", hexpand=True), spans, export,
                        classes="history-bar", spacing=6))
        self.append(self.caption)

    def set_caption(self, text: str) -> None:
        """It keeps to one line, or the graphs would move under the pointer."""
        self.caption.set_properties(label=text, tooltip_text=text)
