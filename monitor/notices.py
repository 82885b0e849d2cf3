"""What there is to say of a card in words: its findings, and why it is not read or is slow."""

from typing import NamedTuple, Optional

from gi.repository import Gpu, Gtk

from watch import SECONDS, Watch
from widgets import column, paragraph, row
from words import label_of


class Notice(NamedTuple):
    icon: str
    title: str
    text: str
    style: str = "dim-label"


STATES = {
    Gpu.MonitorState.SUSPENDED: ("weather-clear-night-symbolic",
                                 "The card is asleep to save power. It is left alone until a "
                                 "program wakes it."),
    Gpu.MonitorState.LOST: ("dialog-error-symbolic",
                            "The card has gone, or has stopped answering."),
    Gpu.MonitorState.UNSUPPORTED: ("dialog-information-symbolic",
                                   "The card’s driver offers no readings."),
}


def of_finding(finding: Gpu.Finding) -> Notice:
    style = "error" if finding.severity == Gpu.Severity.FAULT else "warning"
    return Notice(f"dialog-{style}-symbolic", finding.format_label("code"),
                  finding.format("message"), style)


def of_state(watch: Watch) -> Optional[Notice]:
    monitor = watch.monitor
    if monitor.resting:
        return Notice("media-playback-pause-symbolic", label_of(monitor, "resting"),
                      "The card is idle. Readings are paused, so that it can fall asleep.")
    if monitor.state is None and not watch.live:
        return Notice("dialog-information-symbolic", "No Reading",
                      "The snapshot was saved without a reading of this card.")
    if monitor.state not in STATES:
        return None

    icon, text = STATES[monitor.state]
    return Notice(icon, monitor.format_label("state"),
                  monitor.problem.format("message") if monitor.problem else text)


def of_throttling(watch: Watch) -> Optional[Notice]:
    """Throttling comes and goes by the second. This stays a while, so the page does not jump."""
    if watch.throttled is None or (age := watch.time - watch.throttled[0]) > SECONDS:
        return None

    reasons = Gpu.enum_to_label(Gpu.ThrottleReasons, watch.throttled[1])
    title, verb = (f"Throttled {age:.0f} s Ago", "were") if age else ("Throttled", "are")
    return Notice("power-profile-power-saver-symbolic", title,
                  f"The card’s clocks {verb} held down by: {reasons}.")


def list_notices(watch: Watch) -> list[Notice]:
    findings = [of_finding(finding) for finding in watch.findings]
    if watch.monitor.state is None:
        return list(filter(None, [of_state(watch)]))
    if not watch.is_read():
        # A finding about a card that is not read tells its state, and the remedy too.
        return findings or list(filter(None, [of_state(watch)]))
    return findings + list(filter(None, [of_throttling(watch)]))


class NoticeList(Gtk.ListBox):
    def __init__(self, activatable: bool = False) -> None:
        super().__init__(selection_mode=Gtk.SelectionMode.NONE, visible=False)
        self.add_css_class("boxed-list")
        self.activatable = activatable
        self.notices: list[Notice] = []

    def set_notices(self, notices: list[Notice]) -> None:
        """Rows are kept where they can be, since one may have the focus."""
        for index, notice in enumerate(notices):
            if index >= len(self.notices):
                self.append(Gtk.ListBoxRow(activatable=self.activatable))
            if [notice] != self.notices[index:index + 1]:
                self.get_row_at_index(index).set_child(self.make_content(notice))
        while (spare := self.get_row_at_index(len(notices))) is not None:
            self.remove(spare)
        self.notices = notices
        self.set_visible(bool(notices))

    def make_content(self, notice: Notice) -> Gtk.Widget:
        icon = Gtk.Image(icon_name=notice.icon)
        icon.add_css_class(notice.style)
        text = column(paragraph(notice.title, "heading"), paragraph(notice.text), spacing=2)
        content = row(icon, text, classes="notice", spacing=12)
        if self.activatable:
            content.append(Gtk.Image(icon_name="go-next-symbolic"))
        return content
